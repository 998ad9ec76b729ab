// Finds where each tile of segments.cuh begins, and checks the offsets while those searches wait
// for memory.
//
// Parameters: kThreads and kItems (offsets that a thread checks).
#include "reduce/tile_cuts.cuh"

#include "parameters"

namespace cupyprims::detail {

struct Job {
  Offsets offsets;
  Verdict* verdict;  // only blocks that check use it
  Cut* cuts;
  u64 tiles, tile_size;
  u64 searching_blocks;
};

// Segment i has its mark at place `offsets[i + 1] + i`.
__device__ __forceinline__ Cut cut_at(const Offsets& offsets, u64 place) {
  const u64 first = offsets[0], last = offsets[offsets.segments];
  u64 low = 0, high = offsets.segments;
  while (low < high) {
    // Three loads at a time halve the waits for memory.
    const u64 start = low, range = high - low;
#pragma unroll
    for (int quarter = 1; quarter < 4; ++quarter) {
      const u64 probe = start + range * quarter / 4;
      offsets[probe + 1] + probe < place ? low = probe + 1 : high = lesser(high, probe);
    }
  }
  return {low, lesser(greater(place - low, first), lesser(last, offsets.limit))};
}

extern "C" __global__ void __launch_bounds__(kThreads) cut_tiles(const Job job) {
  if (blockIdx.x < job.searching_blocks) {
    const u64 tile = blockIdx.x * kThreads + threadIdx.x;
    if (tile <= job.tiles) job.cuts[tile] = cut_at(job.offsets, tile * job.tile_size);
    return;
  }
  const u64 first = (blockIdx.x - job.searching_blocks) * kThreads * kItems + threadIdx.x;
  bool is_good = true;
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    is_good &= job.offsets.is_good(job.offsets.span_to_check(first + i * kThreads));
  }
  if (!is_good) job.verdict->is_bad = 1;
}

}  // namespace cupyprims::detail
