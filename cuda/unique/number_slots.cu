// Writes `unique`'s inverse from the directory of table.cuh.
//
// Parameters: those of table.cuh; kThreads and kItems.
#include "block/staged_table.cuh"
#include "unique/table.cuh"

namespace cupyprims::detail {

struct Job {
  u64* inverse;
  u64 staged_bytes;
};

extern "C" __global__ void __launch_bounds__(kThreads)
    number_slots(const Table table, const Job job) {
  extern __shared__ uint4 dynamic_shared[];
  const Entry* const directory =
      staged_if_it_fits(table.directory, (table.slots + 63) / 64,
                        reinterpret_cast<Entry*>(dynamic_shared), job.staged_bytes / sizeof(Entry));

  constexpr u64 kTile = kThreads * kItems;
  for (u64 first = blockIdx.x * kTile + threadIdx.x; first < table.size;
       first += gridDim.x * kTile) {
    const u32 left = u32(lesser(table.size - first, kTile));
    Bits elements[kItems] = {};
#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      if (i * kThreads < left) elements[i] = __ldcs(table.elements + first + i * kThreads);
    }
#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      if (i * kThreads >= left) break;
      const u32 slot = table.slot_of(elements[i]);
      __stcs(job.inverse + first + i * kThreads, u64(directory[slot / 64].place_of(slot)));
    }
  }
}

}  // namespace cupyprims::detail
