// `unique` of integers in a narrow range, without a sort. A table has a slot for each value.
//
// count_slots.cu counts each value, and mark_slots.cu marks those that occur as it would the heads
// of runs. write_slots.cu lists them, and leaves a directory, in which number_slots.cu then finds
// each element's place in that list.
//
// Parameters: Dtype (bool or unsigned).
#pragma once

#include "common/keys.cuh"

#include "parameters"

namespace cupyprims::detail {

using Bits = Dtype::Key;

// Sixty-four slots. At a bit and a half for each, a million slots fit in shared memory.
struct Entry {
  u32 occur[2];
  u32 before;  // how many earlier slots occur

  __device__ __forceinline__ u32 place_of(u32 slot) const {
    const u64 earlier = (u64(occur[1]) << 32 | occur[0]) & ((1ull << slot % 64) - 1);
    return before + __popcll(earlier);
  }
};

struct Table {
  const Bits* elements;
  u64 size;
  u64 least, slots;
  u32* counts;  // zero at first
  Entry* directory;

  __device__ __forceinline__ u32 slot_of(Bits bits) const {
    return u32(Bits(canonical(Dtype(), bits) - Bits(least)));
  }
};

}  // namespace cupyprims::detail
