// Writes what `unique` returns for each run of one row, from the marked heads.
//
// Parameters: those of job.cuh; Key and Index (unsigned integers).
#include "unique/job.cuh"

namespace cupyprims::detail {

// Each may be null.
struct Results {
  const Index* order;  // where each sorted key stood in the input
  Key* values;
  u64* firsts;
  u64* bounds;  // where each run starts, and then the length
};

extern "C" __global__ void __launch_bounds__(kThreads)
    write_runs(const Marks<Key> marks, const Results results) {
  const Heads heads = Heads::counted(marks.own_word());
  const u64 first_run = marks.starts[blockIdx.x];
  if (results.bounds && blockIdx.x == 0 && threadIdx.x == 0) {
    results.bounds[marks.starts[gridDim.x]] = marks.length;
  }

  const auto write_head = [&](u64 run, u64 position) {
    if (results.values) results.values[run] = marks.keys[position];
    if (results.firsts) results.firsts[run] = results.order[position];
    if (results.bounds) results.bounds[run] = position;
  };

  // If runs are long, heads are few, and each thread writes only those in its own word.
  if (heads.total < 4 * kThreads) {
    const u64 first = marks.position_in(lane_id()) - lane_id();
    u64 run = first_run + heads.before;
    for (u32 word = heads.word; word; word &= word - 1) write_head(run++, first + __ffs(word) - 1);
    return;
  }
  heads.for_each_step([&](u32 step, bool is_head, u32 through) {
    if (is_head) write_head(first_run + through - 1, marks.position_in(step));
  });
}

}  // namespace cupyprims::detail
