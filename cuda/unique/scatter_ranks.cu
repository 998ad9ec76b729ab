// Writes ranks to their origins. They come grouped by the origins' leading bits, so the blocks that
// run together write a stretch that the L2 cache holds, and memory sees only whole sectors.
//
// Parameters: Index; kThreads and kItems.
#include "common/axes.cuh"
#include "common/rank_rule.cuh"

#include "parameters"

namespace cupyprims::detail {

struct Job {
  const Index *origins, *codes;
  u64* ranks;
  u64 length;          // of a row
  Divisor<u32> tiles;  // in a row
  RankRule rule;
};

extern "C" __global__ void __launch_bounds__(kThreads) scatter_ranks(const Job job) {
  const auto [row, tile] = job.tiles.divide(blockIdx.x);
  const u64 row_start = row * job.length;
  Index origins[kItems], codes[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const Index position = (Index(tile) * kItems + i) * kThreads + threadIdx.x;
    const u64 number = row_start + lesser(position, Index(job.length - 1));
    origins[i] = __ldcs(job.origins + number), codes[i] = __ldcs(job.codes + number);
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) job.ranks[row_start + origins[i]] = job.rule.bits_of(codes[i]);
}

}  // namespace cupyprims::detail
