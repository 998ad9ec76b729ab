// Replaces weights with their running sums; see weights.cuh. A thread adds up one chunk, in order.
//
// Parameters: kThreads and kItems (loads in flight).
#include "common/axes.cuh"

#include "parameters"

namespace cupyprims::detail {

struct Job {
  double* weights;
  u8* has_negative;     // in the host's memory
  u64 rows, length;     // the rows follow one another
  u64 first, step;      // where a row's first term is, and each next one
  u64 terms;            // in a row
  u64 chunk_size;       // in terms
  Divisor<u64> chunks;  // in a row
};

extern "C" __global__ void __launch_bounds__(kThreads) accumulate(const Job job) {
  const auto [row, chunk] = job.chunks.divide(u64(blockIdx.x) * kThreads + threadIdx.x);
  if (row >= job.rows) return;
  double* const terms = job.weights + row * job.length + job.first;
  const u64 end = lesser((chunk + 1) * job.chunk_size, job.terms);

  double sum = 0;
  bool has_negative = false;
  for (u64 first = chunk * job.chunk_size; first < end; first += kItems) {
    double batch[kItems];
#pragma unroll
    for (int i = 0; i < kItems; ++i) batch[i] = first + i < end ? terms[(first + i) * job.step] : 0;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      has_negative |= batch[i] < 0;
      sum += batch[i];
      if (first + i < end) terms[(first + i) * job.step] = sum;
    }
  }
  if (has_negative) *job.has_negative = 1;
}

}  // namespace cupyprims::detail
