// Cuts a bucket that a block cannot hold into pieces that it can, in the order of their keys.
//
// A piece is a range of keys, chosen from a sample of the bucket, and finding its records takes one
// read of the bucket from the cache. That is quadratic, so layout.cuh limits a bucket's size.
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
  static constexpr int kItems = lesser(64 / u32(sizeof(Record)), 12u);  // loads in flight together

  struct alignas(2 * sizeof(Key)) Progress {
    u32 done;   // records that are in the results
    Key least;  // of the keys that are not
  };

  struct Storage {
    Key sample[kSamples];
    u32 warp_sums[kThreads / kLanes];
    u32 gathered;
    Progress progress;  // zero between buckets
  };

  const BucketMemory& memory;
  const BucketJob& job;
  const BucketIo& io;
  const Bucket& bucket;
  Storage& storage;
  const Group<kThreads> self = block_on_a_rare_path<kThreads>();

  // Stages the next piece, and returns its place in the results. It is empty if none is left.
  __device__ __forceinline__ BucketSpan next_piece(BucketIo::Buffer staged) const {
    const u32 full_share = kSamples * (kCapacity * 4 / 5) / bucket.size;
    auto [done, least] = storage.progress;
    if (done == 0) {
      if (copy_if_constant()) return {};
      take_sample();
    }
    while (done < bucket.size) {
      const u32 first_sample =
          count_leading(kSamples, [&, least = least](u32 i) { return storage.sample[i] < least; });
      BucketSpan piece{bucket.result_start + done};
      Key greatest = kAllOnes<Key>;
      for (u32 share = bucket.size - done > kCapacity ? full_share : kSamples;; share /= 2) {
        greatest = narrow(least, greatest, first_sample + share, share == 0);
        piece.size = gather(least, greatest, staged, piece.start);
        if (piece.size <= kCapacity || least == greatest) break;
      }
      const bool needs_sorting = piece.size > 0 && least != greatest;
      done += piece.size;
      least = greatest + 1;
      if (needs_sorting) {
        if (self.rank == 0) storage.progress = {done, least};
        return piece;
      }
    }
    return {};
  }

 private:
  __device__ __forceinline__ u64 row_start() const { return bucket.row * job.length; }

  // If the bucket lies in the results, `copy_if_constant` moves its keys to the spare buffer.
  __device__ __forceinline__ BucketIo::Buffer records() const {
    const auto buffer = job.finishes_in_place ? spare_buffer(memory) : io.source();
    return buffer.from(row_start() + bucket.start);
  }

  // Calls `visit(first, records)` for each stretch of the bucket. A warp's items are one run.
  template <class Visit>
  __device__ __forceinline__ void for_each_stretch(BucketIo::Buffer source, Visit visit) const {
    for (u32 start = 0; start < bucket.size; start += kThreads * kItems) {
      const u32 first = start + self.warp() * kLanes * kItems + self.lane();
      Record records[kItems] = {};
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        if (first + i * kLanes < bucket.size) records[i] = source.load(u64(first) + i * kLanes);
      }
      visit(first, records);
    }
  }

  // Copies the bucket to the results, and returns whether that has sorted it.
  __device__ __forceinline__ bool copy_if_constant() const {
    const u32 start = job.finishes_in_place ? bucket.result_start : bucket.start;
    const auto source = io.source().from(row_start() + start);
    const Key first_key = order_of(source.load(0));
    __syncthreads();
    bool varies = false;
    for_each_stretch(source, [&](u32 first, const Record(&records)[kItems]) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        const u64 index = row_start() + first + i * kLanes;
        if (first + i * kLanes >= bucket.size) continue;
        varies |= order_of(records[i]) != first_key;
        if (job.finishes_in_place) memory.spare_keys[index + bucket.start] = records[i].key;
        io.store<true>(index + bucket.result_start, records[i], row_start());
      }
    });
    return !__syncthreads_or(varies);
  }

  __device__ __forceinline__ void take_sample() const {
    constexpr int kEach = kSamples / kLanes;
    if (self.warp() == 0) {
      Key keys[kEach];
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
        keys[i] =
            order_of(records().load(u32(u64(self.lane() * kEach + i) * bucket.size / kSamples)));
      }
      sort_across_lanes(keys, kLanes);
#pragma unroll
      for (int i = 0; i < kEach; ++i) storage.sample[self.lane() * kEach + i] = keys[i];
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
    const u64 start = row_start() + result_start;
    u32 size = 0;
    if constexpr (!kHasPayload) {
      if (self.rank == 0) storage.gathered = 0;
      __syncthreads();
    }
    for_each_stretch(records(), [&](u32 first, const Record(&records)[kItems]) {
      u32 wanted = 0;
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        const bool is_in_range = order_of(records[i]) - least <= greatest - least;
        wanted |= u32(is_in_range & (first + i * kLanes < bucket.size)) << i;
      }
      if constexpr (kHasPayload) {
        size += self.template compact<kItems>(storage.warp_sums, wanted, [&](int i, u32 slot) {
          if (least == greatest) {
            io.store<true>(start + size + slot, records[i], row_start());
          } else if (size + slot < kCapacity) {
            staged.store(size + slot, records[i]);
          }
        });
      } else {
        stage_in_any_order(records, wanted, staged);
      }
    });
    __syncthreads();
    if constexpr (!kHasPayload) {
      size = storage.gathered;
      for (u32 i = self.rank; i < size && least == greatest; i += kThreads) {
        io.store<true>(start + i, {least}, 0);
      }
      __syncthreads();
    }
    return size;
  }

  // This needs no barrier, so the warps' loads overlap.
  __device__ __forceinline__ void stage_in_any_order(const Record (&records)[kItems], u32 wanted,
                                                     BucketIo::Buffer staged) const {
    const u32 through = warp_inclusive_sum<u32>(__popc(wanted), self.lane());
    const u32 before = self.lane() == kLanes - 1 ? atomicAdd(&storage.gathered, through) : 0;
    u32 slot = __shfl_sync(kAllLanes, before, kLanes - 1) + through - __popc(wanted);
#pragma unroll
    for (int i = 0; i < kItems; slot += wanted >> i++ & 1) {
      if ((wanted >> i & 1) && slot < kCapacity) staged.store(slot, records[i]);
    }
  }
};

}  // namespace cupyprims::detail
