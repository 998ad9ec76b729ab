// Counts each value into its slot of table.cuh.
//
// The values that a sample meets are counted in shared memory first, and a thread counts a run of
// one value in a register. So no frequent value queues up at its slot.
//
// Parameters: those of table.cuh; kThreads, kPacks (for each thread and tile) and kLines.
#include "block/lines.cuh"
#include "block/stream.cuh"
#include "common/scramble.cuh"
#include "unique/table.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads) count_slots(const Table table) {
  __shared__ Lines<kLines> lines;
  __shared__ u32 counts[kLines];
  for (u32 i = threadIdx.x; i < kLines; i += kThreads) lines.owners[i] = kNoSlot, counts[i] = 0;
  __syncthreads();
  for (u32 i = threadIdx.x; i < kLines; i += kThreads) {
    lines.claim(table.slot_of(table.elements[__umulhi(scrambled(i), u32(table.size))]));
  }
  __syncthreads();

  u32 slot = 0, count = 0;
  const auto flush = [&] {
    const u32 line = lines.line_of(slot);
    lines.owners[line] == slot ? atomicAdd(counts + line, count)
                               : atomicAdd(table.counts + slot, count);
  };
  for_each_key<kThreads, kPacks>(table.elements, table.size, blockIdx.x, gridDim.x, [&](Bits bits) {
    if (count && table.slot_of(bits) != slot) flush(), count = 0;
    slot = table.slot_of(bits), ++count;
  });
  if (count) flush();
  __syncthreads();

  for (u32 i = threadIdx.x; i < kLines; i += kThreads) {
    if (counts[i]) atomicAdd(table.counts + lines.owners[i], counts[i]);
  }
}

}  // namespace cupyprims::detail
