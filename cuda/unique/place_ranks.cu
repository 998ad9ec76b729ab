// Takes ranks from sorted order back to their origins.
//
// Scattered writes to global memory are slow, even within the L2 cache. So a block puts one stretch
// of a row in order in shared memory, and writes that whole. A long row's ranks come in groups, by
// the leading bits of their origins. The blocks of a group are neighbours, and each reads all of
// it.
//
// Parameters: Index; kThreads and kItems (loads in flight).
#include "common/axes.cuh"
#include "common/rank_rule.cuh"

#include "parameters"

namespace cupyprims::detail {

struct Job {
  const Index *origins, *codes;
  u64* ranks;
  Index* placed_codes;                   // null to write the ranks
  u64 length, group_size, stretch_size;  // the last group and the last stretch may be shorter
  Divisor<u32> groups;                   // in a row
  Divisor<u32> stretches;                // in a group
  RankRule rule;
};

extern "C" __global__ void __launch_bounds__(kThreads, 1) place_ranks(const Job job) {
  extern __shared__ uint4 dynamic_shared[];
  Index* const placed = reinterpret_cast<Index*>(dynamic_shared);
  const auto [row_group, stretch] = job.stretches.divide(blockIdx.x);
  const auto [row, group] = job.groups.divide(row_group);
  const u64 group_start = group * job.group_size, first = row * job.length + group_start;
  const u32 group_size = u32(lesser(job.length - group_start, job.group_size));
  const u32 start = stretch * u32(job.stretch_size);
  if (start >= group_size) return;
  const u32 size = lesser(group_size - start, u32(job.stretch_size));

  for (u32 batch = threadIdx.x; batch < group_size; batch += kThreads * kItems) {
    Index origins[kItems], codes[kItems];
#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      if (const u32 number = batch + i * kThreads; number < group_size) {
        origins[i] = job.origins[first + number], codes[i] = job.codes[first + number];
      }
    }
#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      const u32 slot =
          batch + i * kThreads < group_size ? u32(origins[i] - group_start) - start : size;
      if (slot < size) placed[slot] = codes[i];
    }
  }
  __syncthreads();
#pragma unroll 4
  for (u32 i = threadIdx.x; i < size; i += kThreads) {
    if (job.placed_codes) {
      job.placed_codes[first + start + i] = placed[i];
    } else {
      job.ranks[first + start + i] = job.rule.bits_of(placed[i]);
    }
  }
}

}  // namespace cupyprims::detail
