// Reads statistics off rows that the sort has put in order: a thread for each pick in each row.
//
// Parameters: those of job.cuh; kThreads.
#include "select/statistics.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    pick(const Arrays memory, const __grid_constant__ Job job) {
  const auto [tile, pick] = job.pick_count.divide(blockIdx.x);
  const Count number = Count(tile) * kThreads + threadIdx.x;
  if (number >= job.rows.count) return;
  const Row row(memory, job, number);
  row.value<Result>(pick) = statistic_of_sorted(job.picks[pick], row.length, [&](Position rank) {
    const u8* first = reinterpret_cast<const u8*>(row.keys);
    return load_element<Key, true>(first + rank * job.rows.steps[kKeys]);
  });
}

}  // namespace cupyprims::detail
