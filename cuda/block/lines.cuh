// Atomics on one address in global memory queue up. So a block keeps its own entries for the slots
// of a table that it meets first, in lines of shared memory, and a frequent slot is nearly always
// among those.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

constexpr u32 kNoSlot = kAllOnes<u32>;

template <int kLines>
struct Lines {
  u32 owners[kLines];

  static __device__ __forceinline__ u32 line_of(u32 slot) { return slot % kLines; }

  __device__ __forceinline__ bool claim(u32 slot) {
    const u32 owner = atomicCAS(&owners[line_of(slot)], kNoSlot, slot);
    return owner == kNoSlot || owner == slot;
  }
};

}  // namespace cupyprims::detail
