// Cuts a bucket that a block cannot hold into pieces that it can, in the order of their keys.
//
// A piece is a range of keys, chosen from a sample of the bucket, and finding its records takes one
// read of the bucket from the cache. That is quadratic, so count_buckets.cu limits a bucket's size.
// Most such buckets hold a value that repeats, and the records of one value are only copied.
#pragma once

#include "block/networks.cuh"
#include "common/group.cuh"
#include "sort/buckets/bucket_io.cuh"

namespace cupyprims::detail {

// The whole block calls each method.
template <int kThreads, int kCapacity>
struct OversizedBucket {
  static constexpr u32 kSamples = 256;
  static constexpr int kItems = 32 / kRecordBytes;  // loads that are in flight together

  struct Storage {
    Key sample[kSamples];
    u32 warp_sums[kThreads / kLanes];
  };

  const BucketMemory& memory;
  const BucketIo& io;
  const Bucket bucket;
  const u64 row_start;
  Storage& storage;
  BucketIo::Buffer source = io.source();

  // Calls `sort(size, result_start)` for each piece, once its records are in `staged`.
  template <class Sort>
  __device__ __forceinline__ void for_each_piece(BucketIo::Buffer staged, Sort sort) {
    if (copy_if_constant()) return;
    take_sample();
    const u32 full_share = u32(u64(kSamples) * (kCapacity * 4 / 5) / bucket.size);
    Key least = 0, greatest = kAllOnes<Key>;
    for (u32 done = 0, first_sample = 0; done < bucket.size; least = greatest + 1) {
      while (first_sample < kSamples && storage.sample[first_sample] < least) ++first_sample;
      const u32 start = bucket.result_start + done;
      u32 size;
      greatest = kAllOnes<Key>;
      for (u32 share = bucket.size - done > kCapacity ? full_share : kSamples;; share /= 2) {
        greatest = narrow(least, greatest, first_sample + share, share == 0);
        size = gather(least, greatest, staged, start);
        if (size <= kCapacity || least == greatest) break;
      }
      if (size > 0 && least != greatest) sort(size, start);
      done += size;
    }
  }

 private:
  __device__ __forceinline__ Record load(u32 position) const {
    return source.load(row_start + bucket.start + position);
  }

  // Calls `visit(first, records)` for each stretch of the bucket. A warp's items are one run.
  template <class Visit>
  __device__ __forceinline__ void for_each_stretch(Visit visit) const {
    for (u32 start = 0; start < bucket.size; start += kThreads * kItems) {
      const u32 first = start + warp_id() * kLanes * kItems + lane_id();
      Record records[kItems] = {};
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        if (first + i * kLanes < bucket.size) records[i] = load(first + i * kLanes);
      }
      visit(first, records);
    }
  }

  // Copies the bucket to the results, and returns whether that has sorted it. If it lies in the
  // results already, its keys first move to spare memory.
  __device__ __forceinline__ bool copy_if_constant() {
    const bool is_in_results = source.keys == memory.output.keys;
    const Key first_key = order_of(load(0));
    __syncthreads();
    bool varies = false;
    for_each_stretch([&](u32 first, const Record (&records)[kItems]) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        const u64 index = row_start + first + i * kLanes;
        if (first + i * kLanes >= bucket.size) continue;
        varies |= order_of(records[i]) != first_key;
        if (is_in_results) memory.spare_keys[index + bucket.start] = records[i].key;
        io.store<true>(index + bucket.result_start, records[i], row_start);
      }
    });
    if (is_in_results) source.keys = memory.spare_keys;
    return !__syncthreads_or(varies);
  }

  __device__ __forceinline__ void take_sample() const {
    constexpr int kEach = kSamples / kLanes;
    if (warp_id() == 0) {
      Key keys[kEach];
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
        keys[i] = order_of(load(u32(u64(lane_id() * kEach + i) * bucket.size / kSamples)));
      }
      sort_across_lanes<kLanes>(keys);
#pragma unroll
      for (int i = 0; i < kEach; ++i) storage.sample[lane_id() * kEach + i] = keys[i];
    }
    __syncthreads();
  }

  // Returns the greatest key of a range that stops short of a sampled key. If the sample has no
  // more to say, it halves the range.
  __device__ __forceinline__ Key narrow(Key least, Key greatest, u32 sampled, bool is_last) const {
    if (sampled < kSamples) {
      const Key limit = storage.sample[sampled] - (storage.sample[sampled] > least);
      if (limit < greatest) return limit;
    }
    return is_last ? least + (greatest - least) / 2 : greatest;
  }

  // Returns how many records have keys in a range. If that is one value, they go to the results.
  // Otherwise as many as fit are staged.
  __device__ __forceinline__ u32 gather(Key least, Key greatest, BucketIo::Buffer staged,
                                        u32 result_start) const {
    u32 size = 0;
    for_each_stretch([&](u32 first, const Record (&records)[kItems]) {
      const auto is_wanted = [&](int i) {
        return first + i * kLanes < bucket.size && order_of(records[i]) - least <= greatest - least;
      };
      const auto put = [&](int i, u32 slot) {
        if (least == greatest) {
          io.store<true>(row_start + result_start + size + slot, records[i], row_start);
        } else if (size + slot < kCapacity) {
          staged.store(size + slot, records[i]);
        }
      };
      size += Group<kThreads>{threadIdx.x}.template compact<kItems>(storage.warp_sums, is_wanted, put);
    });
    __syncthreads();
    return size;
  }
};

}  // namespace cupyprims::detail
