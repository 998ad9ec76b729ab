// Reads statistics off rows or segments that the sort has put in order: a thread for each result.
//
// Parameters: those of job.cuh; kThreads; kHasWeights.
#include "select/weights.cuh"

namespace cupyprims::detail {

struct Picks {
  u64 count;
  const double* q;  // null if the job holds them all
  Divisor<u64> rows;
  Weights weights;

  __device__ __forceinline__ Pick with_q(const Pick* in_job, u64) const { return *in_job; }

  __device__ __forceinline__ Fraction with_q(const Fraction* in_job, u64 number) const {
    return q ? Fraction{q[number], in_job->method} : in_job[number];
  }
};

template <class AnyWanted, class BitsAt>
__device__ __forceinline__ Result result_for(AnyWanted wanted, const Picks& picks, u64 row,
                                             Position length, BitsAt bits_at) {
  if constexpr (kHasWeights) {
    return weighted_quantile(wanted.q, picks.weights, row * length, length, bits_at);
  } else {
    return statistic_of_sorted(wanted, length, bits_at);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    pick(const Arrays memory, const __grid_constant__ Job job, const Picks picks) {
  const auto [pick, number] = picks.rows.divide(u64(blockIdx.x) * kThreads + threadIdx.x);
  if (pick >= picks.count) return;
  const Span span =
      kTakesSegments ? job.listed.offsets.safe_span_of(number) : Span{0, job.rows.length};
  const Row row(memory, job, Count(number), span);
  Result& result = row.value<Result>(pick);
  if (kTakesSegments && row.length == 0) return void(result = Result(job.fill));
  result = result_for(picks.with_q(job.picks, pick), picks, number, row.length, [&](Position rank) {
    const u8* first = reinterpret_cast<const u8*>(row.keys);
    return load_element<Key, true>(first + rank * job.rows.steps[kKeys]);
  });
}

}  // namespace cupyprims::detail
