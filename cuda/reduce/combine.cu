// Finishes the outputs that several blocks shared. On the device this is quicker than leaving them
// to the last block, which only pays where the host's time for a launch matters more.
//
// Parameters: those of search.cuh; kThreads.
#include "reduce/search.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

// Mirrored in cupyprims/_reduce/regimes/combine.py.
struct Tiling {
  u64 team_low, team_high;
};

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    combine(const u8* input, const Problem problem, const Tiling tiling, Scratch* scratch,
            u8* result0, u8* result1, u8* result2, u8* result3) {
  const Search search{problem, input, scratch, {result0, result1, result2, result3}};
  const Team team{u32(tiling.team_low), u32(tiling.team_high)};
  const Count output = blockIdx.x * team.teams_in_block() + team.slot();
  const bool has_output = output < Count(problem.outputs);

  auto best = has_output ? search.best_part(output, team) : Partial::nothing();
  best = team.fold<kLanes, kThreads / kLanes>(best);
  if (has_output && team.member() == 0) search.finish(output, best);
}

}  // namespace cupyprims::detail
