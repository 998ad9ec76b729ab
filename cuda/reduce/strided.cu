// Extremes of any layout and any dtype, an element at a time: what the other kernels leave.
//
// A team walks its output's elements in memory order, and works out each one's position.
//
// Parameters: those of job.cuh; kLoads (in flight for each thread), kThreads, kBlocksPerSm.
#include "reduce/job.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

enum WalkMap { kByte, kPosition };

struct Tiling {
  u64 team_low, team_high;
  Axes<Count, kReducedRank, 2> walk;  // the reduced axes, by falling stride
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    strided(const Memory memory, const Job job, const Tiling tiling) {
  const Search search{memory, job};
  const Team team{u32(tiling.team_low), u32(tiling.team_high)};
  const auto [tile, split] = job.splits.divide(blockIdx.x);
  const Count output = Count(tile) * team.teams_in_block() + team.slot();
  const bool has_output = output < Count(job.outputs);

  auto best = Partial::nothing();
  if (has_output) {
    const u8* elements = search.first_element(output);
    const Count length = job.length, batch = kLoads * team.size();
    for (Count start = split * batch + team.member(); start < length;
         start += u32(job.splits.value) * batch) {
      Bits loaded[kLoads];
      Count positions[kLoads];
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        const Count number = lesser<Count>(start + i * team.size(), length - 1);  // may repeat
        loaded[i] = load_element<Bits, kAlignedInput>(elements + tiling.walk.offset(number, kByte));
        positions[i] = tiling.walk.offset(number, kPosition);
      }
#pragma unroll
      for (int i = 0; i < kLoads; ++i)
        best.consider(Partial::of(loaded[i], positions[i], search.flip()));
    }
  }

  best = team.fold<kLanes, kThreads / kLanes>(best);
  if (has_output && team.member() == 0) search.submit(output, split, best);
  search.combine_if_last();
}

}  // namespace cupyprims::detail
