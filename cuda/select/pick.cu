// Reads statistics off rows or segments that the sort has put in order: a thread for each pick in
// each row.
//
// Parameters: those of job.cuh; kThreads.
#include "select/statistics.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    pick(const Arrays memory, const __grid_constant__ Job job) {
  const auto [tile, pick] = job.pick_count.divide(blockIdx.x);
  const Count number = Count(tile) * kThreads + threadIdx.x;
  if (number >= job.rows.count) return;
  const Span span =
      kTakesSegments ? job.listed.offsets.safe_span_of(number) : Span{0, job.rows.length};
  const Row row(memory, job, number, span);
  Result& result = row.value<Result>(pick);
  if (kTakesSegments && row.length == 0) return void(result = Result(job.fill));
  result = statistic_of_sorted(job.picks[pick], row.length, [&](Position rank) {
    const u8* first = reinterpret_cast<const u8*>(row.keys);
    return load_element<Key, true>(first + rank * job.rows.steps[kKeys]);
  });
}

}  // namespace cupyprims::detail
