// `numpy.take_along_axis`, into a contiguous result, by indices that are known to be in range.
//
// Parameters: Element and Index; Count and kRank (see Axes); kThreads and kItems.
#include "common/axes.cuh"

#include "parameters"

namespace cupyprims::detail {

enum Array { kSource, kIndices, kArrays };

struct Memory {
  const u8* arrays[kArrays];
  Element* result;
};

struct Job {
  u64 size;
  i64 step;                          // the bytes that an index counts
  Axes<Count, kRank, kArrays> axes;  // of the result; the source does not move along the taken one
};

extern "C" __global__ void __launch_bounds__(kThreads) take(const Memory memory, const Job job) {
  const Count first = Count(blockIdx.x) * kThreads * kItems + threadIdx.x;
  Element elements[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const Count number = lesser<Count>(first + i * kThreads, job.size - 1);
    const auto address = [&](Array a) { return memory.arrays[a] + job.axes.offset(number, a); };
    const Index index = load_element<Index, true>(address(kIndices));
    elements[i] = load_element<Element, true>(address(kSource) + index * job.step);
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    if (first + i * kThreads < job.size) memory.result[first + i * kThreads] = elements[i];
  }
}

}  // namespace cupyprims::detail
