// Reads statistics off rows or segments that the sort has put in order: a thread for each result.
//
// Parameters: those of job.cuh; kThreads; kMostListed; kHasWeights.
#include "select/weights.cuh"

namespace cupyprims::detail {

// An upload would cost as much as several launches, so it is only for more `q` than these.
struct ListedFractions {
  u64 method;
  double q[kMostListed];
};

struct Picks {
  u64 count;
  Divisor<u64> rows;
  const double* uploaded_q;  // or null
  ListedFractions listed;
  Weights weights;
};

template <class BitsAt>
__device__ __forceinline__ Result result_for(const Job& job, const Picks& picks, u64 pick, u64 row,
                                             Position length, BitsAt bits_at) {
  const auto q = [&] { return picks.uploaded_q ? picks.uploaded_q[pick] : picks.listed.q[pick]; };
  if constexpr (kHasWeights) {
    return weighted_quantile(q(), picks.weights, row * length, length, bits_at);
  } else if constexpr (kIsQuantile) {
    return statistic_of_sorted(Fraction{q(), picks.listed.method}, length, bits_at);
  } else {
    return statistic_of_sorted(job.picks[0], length, bits_at);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    pick(const Arrays memory, const __grid_constant__ Job job,
         const __grid_constant__ Picks picks) {
  const auto [pick, number] = picks.rows.divide(u64(blockIdx.x) * kThreads + threadIdx.x);
  if (pick >= picks.count) return;
  const Span span =
      kTakesSegments ? job.listed.offsets.safe_span_of(number) : Span{0, job.rows.length};
  const Row row(memory, job, Count(number), span);
  Result& result = row.value<Result>(pick);
  if (kTakesSegments && row.length == 0) return void(result = Result(job.fill));
  result = result_for(job, picks, pick, number, row.length, [&](Position rank) {
    const u8* first = reinterpret_cast<const u8*>(row.keys);
    return load_element<Key, true>(first + rank * job.rows.steps[kKeys]);
  });
}

}  // namespace cupyprims::detail
