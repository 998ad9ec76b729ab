// Finishes the outputs that several blocks shared.
//
// A launch of its own folds the parts on every multiprocessor, where a last block would fold up to
// megabytes alone. It also needs no counter, so scratch memory needs no clearing.
//
// Parameters: those of search.cuh; kThreads.
#include "reduce/search.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

// Mirrored in cupyprims/_reduce/regimes/combine.py.
struct Tiling {
  u64 team_low, team_high;
};

extern "C" __global__ void __launch_bounds__(kThreads)
    combine(const u8* input, const Problem problem, const Tiling tiling, Partial* partials,
            u8* result0, u8* result1, u8* result2, u8* result3) {
  const Search search{problem, input, partials, {result0, result1, result2, result3}};
  const Team team{u32(tiling.team_low), u32(tiling.team_high)};
  const Count output = blockIdx.x * team.teams_in_block() + team.slot();
  const bool has_output = output < Count(problem.outputs);

  auto best = Partial::nothing();
  if (has_output) {
#pragma unroll 4
    for (u32 split = team.member(); split < u32(problem.splits.value); split += team.size()) {
      best.consider(partials[split * problem.outputs + output]);
    }
  }

  best = team.fold<kLanes, kThreads / kLanes>(best);
  if (has_output && team.member() == 0) search.finish(output, best);
}

}  // namespace cupyprims::detail
