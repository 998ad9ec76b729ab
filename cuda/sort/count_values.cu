// The first half of a counting sort: how often each value occurs, and so where its copies start.
//
// Blocks count the elements' own bits, and only the counters are put in the order of the keys.
//
// Parameters: those of counting.cuh; kThreads and kPacks (for each thread and tile).
#include "block/stream.cuh"
#include "sort/counting.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    count_values(const Memory memory, const Job job) {
  extern __shared__ uint4 dynamic_shared[];
  const BlockHistogram<kThreads> histogram(reinterpret_cast<u32*>(dynamic_shared), job.windows,
                                           blockIdx.x);
  for_each_key<kThreads, kPacks>(memory.input, job.length, histogram.part, u32(job.windows.parts),
                                 [&](Key bits) { histogram.count(bits); });
  histogram.flush(
      [&](u32 bits) -> Offset& { return memory.starts[Map::encode(Key(bits), Key(job.flip))]; });

  if (!arrives_last(memory.arrivals)) return;
  counts_to_starts<kThreads>(memory.starts, kValues);
}

}  // namespace cupyprims::detail
