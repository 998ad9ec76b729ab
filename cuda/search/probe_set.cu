// Looks the queries up in the set of set.cuh. Each thread takes several, so that their loads
// overlap. The L1 cache serves a small bitmap as fast as shared memory would.
//
// Parameters: those of set.cuh; kThreads and kItems.
#include "search/set.cuh"

namespace cupyprims::detail {

// Of the keys that the bitmap lets pass, keeps those that are in the table.
__device__ __forceinline__ void confirm(const Set& set, const Key* table,
                                        const Key (&offsets)[kItems], bool (&is_member)[kItems]) {
  Key held[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    held[i] = is_member[i] && offsets[i] ? table[set.first_slot(offsets[i])] : 0;
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    u32 slot = set.first_slot(offsets[i]);
    while (held[i] && held[i] != offsets[i]) held[i] = table[slot = set.slot_after(slot)];
    is_member[i] &= held[i] == offsets[i];
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    probe_set(const Memory memory, const Job job) {
  const Set set(memory, job);

  constexpr u64 kTile = kThreads * kItems;
  for (u64 first = blockIdx.x * kTile + threadIdx.x; first < job.queries;
       first += gridDim.x * kTile) {
    const u32 left = u32(lesser(job.queries - first, kTile));
    ElementOf<Asked> elements[kItems] = {};
#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      if (i * kThreads < left) elements[i] = __ldcs(memory.queries + first + i * kThreads);
    }

    Key offsets[kItems];
    bool is_member[kItems];
#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      const Key key = key_of<Asked>(elements[i]);
      offsets[i] = key - set.least;
      const bool is_in_range = can_match(key) && offsets[i] <= set.span;
      const auto [word, mask] = set.bits_for(is_in_range ? offsets[i] : 0);
      is_member[i] = is_in_range & ((__ldg(memory.bitmap + word) & mask) == mask);
    }
    if (!set.is_exact) confirm(set, memory.table, offsets, is_member);

#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      const u8 result = is_member[i] != job.inverts;
      if (i * kThreads < left) __stcs(memory.results + first + i * kThreads, result);
    }
  }
}

}  // namespace cupyprims::detail
