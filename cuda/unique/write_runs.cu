// Writes what `unique` returns, from the marked heads of the runs.
//
// Parameters: those of job.cuh; Key and Index (unsigned integers).
#include "unique/job.cuh"

namespace cupyprims::detail {

// Each may be null.
struct Results {
  const Index* order;  // where each sorted key stood in the input
  Key* values;
  u64 *firsts, *inverse;
  u64* bounds;  // where each run starts, and then the length
};

extern "C" __global__ void __launch_bounds__(kThreads)
    write_runs(const Marks<Key> marks, const Results results) {
  const u32 own = own_word(marks.heads);
  const auto [before, runs] = count_heads(own);
  const u64 first_run = marks.starts[blockIdx.x];
  if (results.bounds && blockIdx.x == 0 && threadIdx.x == 0) {
    results.bounds[marks.starts[gridDim.x]] = marks.length;
  }

  const auto write_head = [&](u64 run, u64 position) {
    if (results.values) results.values[run] = marks.sorted[position];
    if (results.firsts) results.firsts[run] = results.order[position];
    if (results.bounds) results.bounds[run] = position;
  };

  // If runs are long, heads are few, and each thread writes only those in its own word.
  if (!results.inverse && runs < 4 * kThreads) {
    const u64 first = position_in(lane_id()) - lane_id();
    u64 run = first_run + before;
    for (u32 heads = own; heads; heads &= heads - 1) write_head(run++, first + __ffs(heads) - 1);
    return;
  }
#pragma unroll 4
  for (u32 step = 0; step < kLanes; ++step) {
    const u32 heads = __shfl_sync(kAllLanes, own, step);
    const u32 through = value_of_lane(before, step) + __popc(heads << (kLanes - 1 - lane_id()));
    const u64 run = first_run + through - 1, position = position_in(step);
    if (results.inverse && position < marks.length) results.inverse[results.order[position]] = run;
    if (heads >> lane_id() & 1) write_head(run, position);
  }
}

}  // namespace cupyprims::detail
