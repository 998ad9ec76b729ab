// One row's sample, and the ways in which a block goes through it.
#pragma once

#include "common/group.cuh"
#include "common/scramble.cuh"
#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

struct SampleJob {
  Divisor<u32> blocks_in_row;
  Divisor<u32> sixteenth;  // the size of the sample over 16
  u64 stretch;             // the row's length over the sample's size, with 16 bits after the point
  u64 seed_mask;           // zero takes the same sample every time
  u64 least_levels;

  // The curve is checked on the first `checked` sampled keys. The four counts are of those keys.
  u64 checked;
  u64 crowded_count;      // a cell with more is crowded: chance would not give it so many
  u64 giant_count;        // a cell with more is giant: it needs a pivot or another level
  u64 refused_count;      // if a cell keeps more that are no pivots, the sort takes digits
  u64 least_pivot_count;  // a value with fewer is not worth a pivot

  u64 first_cost, later_cost, step_cost, repeat_cost;  // see sample.cu
};

constexpr int kLoads = 8;  // how many sampled keys a thread loads at once

// The whole block calls each method.
struct Sample {
  struct Shared {
    Bounds<Key> extremes[kThreads / kLanes];
    u32 warp_sums[kThreads / kLanes];
  };

  const BucketJob& job;
  const SampleJob& own;
  const Key* keys;
  Shared& shared;
  const KeyCurve curve;

  // These follow the curve in shared memory, and have an entry for each cell.
  Key* const candidates = reinterpret_cast<Key*>(curve.fit) + job.curve.bytes / sizeof(Key);
  u32* const matches = reinterpret_cast<u32*>(candidates + cells());
  u32* const counts = matches + cells();

  __device__ __forceinline__ u32 cells(u32 level = 1) const { return 1 << curve.cell_bits(level); }
  __device__ __forceinline__ u32 size() const { return u32(job.samples); }
  __device__ __forceinline__ u32 checked() const { return u32(own.checked); }

  __device__ __forceinline__ auto sums(u32 value) const {
    __syncthreads();
    return Group<kThreads>{threadIdx.x}.exclusive_sum(value, shared.warp_sums);
  }

  __device__ __forceinline__ Bounds<Key> extremes(Bounds<Key> bounds) const {
    __syncthreads();
    return Group<kThreads>{threadIdx.x}.extremes(bounds, shared.extremes);
  }

  __device__ __forceinline__ void clear(u32* table, u32 cells) const {
    for (u32 cell = threadIdx.x; cell < cells; cell += kThreads) table[cell] = 0;
    __syncthreads();
  }

  // Calls `visit(cell)` for a run of adjacent cells in each thread.
  template <class Visit>
  __device__ __forceinline__ void for_own_cells(u32 cells, Visit visit) const {
    const u32 run = (cells + kThreads - 1) / kThreads, first = threadIdx.x * run;
#pragma unroll 1
    for (u32 cell = first; cell < lesser(first + run, cells); ++cell) visit(cell);
  }

  template <class Value>
  __device__ __forceinline__ auto sums_of_cells(u32 cells, Value value) const {
    u32 sum = 0;
    for_own_cells(cells, [&](u32 cell) { sum += value(cell); });
    return sums(sum);
  }

  // Calls `visit(number, key, cell)` for the first so many keys, with the cell of the key's height
  // on the curve so far.
  template <class Visit>
  __device__ __forceinline__ void for_each_key(u32 count, Visit visit) const {
    const u32 shift = 32 - curve.cell_bits(curve.fit->levels);
#pragma unroll 1
    for (u32 first = threadIdx.x; first < count; first += kLoads * kThreads) {
      Key batch[kLoads];
      u32 heights[kLoads];
#pragma unroll
      for (int i = 0; i < kLoads; ++i) batch[i] = keys[lesser(first + i * kThreads, count - 1)];
      curve.find_heights<false>(*curve.fit, batch, heights);
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        const u32 number = first + i * kThreads;
        if (number < count) visit(number, batch[i], heights[i] >> shift);
      }
    }
    __syncthreads();
  }

  __device__ __forceinline__ void count_cells(u32 count) const {
    clear(counts, cells(curve.fit->levels));
    for_each_key(count, [&](u32, Key, u32 cell) { atomicAdd(&counts[cell], 1u); });
  }

  // Whether one cell is giant, or enough keys lie in crowded ones to be worth a remedy.
  template <class Count>
  __device__ __forceinline__ bool overflows(Count count) const {
    const u32 limit = u32(own.crowded_count), tolerated = checked() / 32;
    const auto excess = [&](u32 cell) {
      return count(cell) > own.giant_count ? tolerated + 1 : greater(count(cell), limit) - limit;
    };
    return sums_of_cells(cells(), excess).total > tolerated;
  }
};

}  // namespace cupyprims::detail
