// Turns the counts of one row into the work of the later kernels: where each bucket and pivot
// belongs, and the list of buckets to sort.
#pragma once

#include "common/group.cuh"
#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

// The whole block runs it.
template <int kThreads>
struct RowLayout {
  struct Storage {
    u32 next_buckets[kMostPivots];     // the first bucket above each pivot
    u32 keys_before[kMostPivots + 1];  // how many keys the earlier pivots have
    u32 digit_counts[kMostBucketPasses - 1][kDigits];
    u32 warp_sums[kThreads / kLanes];
    u32 first_listed;
  };

  const BucketMemory& memory;
  const BucketJob& job;
  const u32 row;
  const KeyCurve curve;
  Storage& storage;
  const RowTables tables{memory, job, row};

  __device__ __forceinline__ void run() const {
    for (u32 i = threadIdx.x; i < (kMostBucketPasses - 1) * kDigits; i += kThreads) {
      storage.digit_counts[i / kDigits][i % kDigits] = 0;
    }
    sum_pivots();
    const u32 keys_in_buckets = lay_out_buckets();
    if (threadIdx.x == 0) {
      tables.state().keys_in_buckets = keys_in_buckets;
      const bool needs_both_buffers = job.passes > 1 && keys_in_buckets > job.length / 2;
      if (job.overlaps || needs_both_buffers) store_relaxed(&memory.state->parks_pivots, 1u);
    }
    __syncthreads();
    lay_out_pivots(keys_in_buckets);
    job.is_stable ? lay_out_digits(keys_in_buckets) : lay_out_groups(keys_in_buckets);
  }

  __device__ __forceinline__ auto sums(u32 value) const {
    __syncthreads();
    return Group<kThreads>{threadIdx.x}.exclusive_sum(value, storage.warp_sums);
  }

  // Calls `visit(i, sum of the earlier values)` for each number up to `count`, inclusive.
  template <class Value, class Visit>
  __device__ __forceinline__ void scan(u32 count, Value value, Visit visit) const {
    u32 earlier = 0;
    for (u32 first = 0; first <= count; first += kThreads) {
      const u32 i = first + threadIdx.x;
      const auto [before, total] = sums(i < count ? value(i) : 0);
      if (i <= count) visit(i, earlier + before);
      earlier += total;
    }
    __syncthreads();
  }

  __device__ __forceinline__ u32 pivot_count(u32 pivot) const {
    return tables.cursors()[job.first_pivot() + pivot];
  }

  __device__ __forceinline__ void sum_pivots() const {
    for (u32 i = threadIdx.x; i < curve.fit->pivots; i += kThreads) {
      storage.next_buckets[i] = curve.bucket_at(curve.height_of(curve.pivots()[i])) + i + 1;
    }
    scan(
        curve.fit->pivots, [&](u32 i) { return pivot_count(i); },
        [&](u32 i, u32 before) { storage.keys_before[i] = before; });
  }

  __device__ __forceinline__ u32 pivot_keys_below(u32 bucket) const {
    const auto is_below = [&](u32 pivot) { return storage.next_buckets[pivot] <= bucket; };
    return storage.keys_before[count_leading(curve.fit->pivots, is_below)];
  }

  __device__ __forceinline__ bool is_ordinary(u32 size) const { return size - 1 < job.capacity; }

  // The curve also gives height to pivots, and so may leave buckets half empty. Two neighbours that
  // fit a block together are then listed as the first one. Whole warps call it.
  __device__ __forceinline__ u32 joined_size(u32 bucket, u32 size) const {
    if (curve.fit->pivots == 0) return size;
    const u32 both = size + __shfl_xor_sync(kAllLanes, size, 1), below = pivot_keys_below(bucket);
    const bool are_adjacent = below == __shfl_xor_sync(kAllLanes, below, 1);
    return both > job.capacity || !are_adjacent ? size : bucket % 2 ? 0 : both;
  }

  // A warp takes one run of the buckets. Returns the number of keys in all of them.
  __device__ __forceinline__ u32 lay_out_buckets() const {
    const Group<kThreads> self{threadIdx.x};
    const u32 buckets = job.first_pivot(), run = (buckets + kThreads - 1) / kThreads * kLanes;
    const u32 first = self.warp() * run, end = lesser(first + run, buckets);
    const auto size_of = [&](u32 bucket) { return bucket < end ? tables.cursors()[bucket] : 0; };

    u32 own_keys = 0, own_listed = 0;
#pragma unroll 4
    for (u32 step = first; step < end; step += kLanes) {
      const u32 bucket = step + self.lane(), size = size_of(bucket);
      own_keys += size;
      own_listed += is_ordinary(joined_size(bucket, size));
    }
    const auto listed = sums(own_listed);
    if (threadIdx.x == 0) storage.first_listed = atomicAdd(&memory.state->buckets, listed.total);
    const auto keys = sums(own_keys);

    u32 keys_before = __shfl_sync(kAllLanes, keys.before, 0);
    u32 entries_before = storage.first_listed + __shfl_sync(kAllLanes, listed.before, 0);
    for (u32 step = first, size = size_of(first + self.lane()); step < end; step += kLanes) {
      const u32 bucket = step + self.lane(), next_size = size_of(bucket + kLanes);
      const u32 start = keys_before + warp_inclusive_sum(size, self.lane()) - size;
      const u32 listed_size = joined_size(bucket, size);
      const u32 listing_lanes = __ballot_sync(kAllLanes, is_ordinary(listed_size));
      const u32 entry = entries_before + self.count_earlier(listing_lanes);
      if (bucket < end) lay_out_bucket(bucket, {start, size}, listed_size, entry);
      keys_before += warp_sum(size);
      entries_before += __popc(listing_lanes);
      size = next_size;
    }
    return keys.total;
  }

  // `packed` is where the bucket would lie if there were no pivots.
  __device__ __forceinline__ void lay_out_bucket(u32 number, BucketSpan packed, u32 listed_size,
                                                 u32 entry) const {
    const u32 result_start = packed.start + pivot_keys_below(number);
    const u32 start = job.finishes_in_place ? result_start : packed.start;
    tables.cursors()[number] = start;
    if (is_ordinary(listed_size)) {
      memory.buckets[entry] = {row, listed_size, start, result_start};
    } else if (listed_size > 0) {
      const int index = -1 - int(atomicAdd(&memory.state->oversized_buckets, 1u));
      memory.buckets[index] = {row, listed_size, packed.start, result_start};
      if (listed_size > job.largest_bucket) store_relaxed(&memory.state->count_refuses, 1u);
    }
    for (u32 pass = 0; pass + 1 < job.passes && job.is_stable; ++pass) {
      atomicAdd(&storage.digit_counts[pass][job.digit_rule(pass)(number)], packed.size);
    }
  }

  // How many keys the buckets before this one have.
  __device__ __forceinline__ u32 packed_start(u32 bucket, u32 keys_in_buckets) const {
    if (bucket >= job.first_pivot()) return keys_in_buckets;
    return tables.cursors()[bucket] - (job.finishes_in_place ? pivot_keys_below(bucket) : 0);
  }

  __device__ __forceinline__ void lay_out_pivots(u32 keys_in_buckets) const {
    for (u32 i = threadIdx.x; i < curve.fit->pivots; i += kThreads) {
      const u32 lesser_keys = packed_start(storage.next_buckets[i], keys_in_buckets);
      const u32 before = storage.keys_before[i];
      tables.pivot_runs()[i] = {row, pivot_count(i), keys_in_buckets + before,
                                lesser_keys + before};
    }
  }

  __device__ __forceinline__ void lay_out_groups(u32 keys_in_buckets) const {
    for (u32 group = threadIdx.x; group < kMostGroups && job.passes > 1; group += kThreads) {
      const u32 start = packed_start(group << u32(job.group_bits), keys_in_buckets);
      const u32 end = packed_start((group + 1) << u32(job.group_bits), keys_in_buckets);
      memory.state->groups[group] = {memory.state->group_cursors[group] = start, end - start};
    }
  }

  __device__ __forceinline__ void lay_out_digits(u32 keys_in_buckets) const {
    // The buckets with one last digit are adjacent, so that digit needs no counting.
    const u32 last = u32(job.passes) - 1;
    const u32 step = last ? u32(job.first_radix) << (last - 1) * kDigitBits : 1;
    for (u32 digit = threadIdx.x; digit < kDigits; digit += kThreads) {
      tables.digit_starts(last)[digit] = packed_start(digit * step, keys_in_buckets);
    }
    for (u32 pass = 0; pass < last; ++pass) {
      scan(
          kDigits - 1, [&](u32 digit) { return storage.digit_counts[pass][digit]; },
          [&](u32 digit, u32 before) { tables.digit_starts(pass)[digit] = before; });
    }
  }
};

}  // namespace cupyprims::detail
