// Copies the first k values and indices of each sorted segment: a thread for each result.
//
// Parameters: Bits; Origin (of the sort) and Index (of the results); kThreads.
#include "common/axes.cuh"
#include "rows/offsets.cuh"

#include "parameters"

namespace cupyprims::detail {

struct Memory {
  const Bits* sorted;
  const Origin* order;
  Bits* values;
  Index* indices;
};

struct Job {
  Offsets offsets;
  Divisor<u64> k;
  u64 fill;
};

extern "C" __global__ void __launch_bounds__(kThreads)
    take_top(const Memory memory, const Job job) {
  const u64 result = u64(blockIdx.x) * kThreads + threadIdx.x;
  const auto [segment, slot] = job.k.divide(result);
  if (segment >= job.offsets.segments) return;
  const auto [start, length] = job.offsets.safe_span_of(segment);
  memory.values[result] = slot < length ? memory.sorted[start + slot] : Bits(job.fill);
  memory.indices[result] = slot < length ? Index(memory.order[start + slot]) : kAllOnes<Index>;
}

}  // namespace cupyprims::detail
