// Finishes the outputs that several blocks shared. On the device this is quicker than leaving them
// to the last block. That is chosen only for small inputs, where the host's time is what counts.
//
// Parameters: those of job.cuh; kThreads.
#include "reduce/job.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

struct Tiling {
  u64 team_low, team_high;
};

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    combine(const Memory memory, const Job job, const Tiling tiling) {
  const Search search{memory, job};
  const Team team{u32(tiling.team_low), u32(tiling.team_high)};
  const Count output = blockIdx.x * team.teams_in_block() + team.slot();
  const bool has_output = output < Count(job.outputs);

  auto best = has_output ? search.best_part(output, team) : Partial::nothing();
  best = team.fold<kLanes, kThreads / kLanes>(best);
  if (has_output && team.member() == 0) search.finish(output, best);
}

}  // namespace cupyprims::detail
