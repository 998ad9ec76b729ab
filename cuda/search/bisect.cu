// A plain binary search, with a thread for each query. It serves queries too few to repay a tree.
//
// Parameters: those of job.cuh; kThreads.
#include "search/job.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    bisect(const Memory memory, const __grid_constant__ Job job) {
  const u64 number = u64(blockIdx.x) * kThreads + threadIdx.x;
  const u64 row_number = job.queries_in_row.divide(number).quotient;
  if (row_number >= job.rows.count) return;
  const SortedRow row(memory, job, Count(row_number));
  const Key query = key_of<Asked>(memory.queries[number]), bound = row.bound_for(query);

  Position found = 0;
  for (Position open = Position(job.rows.length); open > 1; open -= open / 2) {
    if (row.key_at(found + open / 2 - 1) < bound) found += open / 2;
  }
  memory.results[number] = row.result_for(query, found, [&] { return row.key_at(found); });
}

}  // namespace cupyprims::detail
