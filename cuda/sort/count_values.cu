// The first half of a counting sort: how often each value occurs, and so where its copies start.
//
// Blocks count the elements' own bits, and only the counters are put in the order of the keys.
//
// Parameters: those of counting.cuh; kThreads and kPacks (for each thread and tile).
#include "sort/counting.cuh"
#include "sort/stream.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    count_values(const Memory memory, const Job job) {
  extern __shared__ uint4 dynamic_shared[];
  const Tally<kThreads> tally(reinterpret_cast<u32*>(dynamic_shared), job.windows);
  for_each_key<kThreads, kPacks>(memory.input, job.length, tally.part, u32(job.windows.parts),
                                 [&](Key bits, u64) { tally.count(bits); });
  tally.flush(
      [&](u32 bits) -> Offset& { return memory.starts[Map::encode(Key(bits), Key(job.flip))]; });

  if (!arrives_last(memory.arrivals)) return;
  counts_to_starts<kThreads>(memory.starts, kValues, [](Offset, Offset) {});
}

}  // namespace cupyprims::detail
