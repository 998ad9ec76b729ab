// `unique` of integers in a narrow range, without a sort. Each value in the range has a slot.
//
// mark_slots.cu sets a bit for each slot whose value occurs, and count_marks.cu counts those as it
// would the heads of runs. list_slots.cu writes the values and a directory, in which
// number_slots.cu finds each element's place among them.
//
// Parameters: Dtype (bool or unsigned).
#pragma once

#include "common/keys.cuh"

#include "parameters"

namespace cupyprims::detail {

using Bits = Dtype::Key;

// Sixty-four slots. At a bit and a half for each, the L1 cache holds a million slots.
struct Entry {
  u32 occur[2];
  u32 before;  // how many earlier slots occur
};

struct Table {
  const Bits* elements;
  u64 size;
  u64 least;
  Entry* directory;

  __device__ __forceinline__ u32 slot_of(Bits bits) const {
    return u32(Bits(canonical(Dtype(), bits) - Bits(least)));
  }

  __device__ __forceinline__ u32 place_of(Bits bits) const {
    const u32 slot = slot_of(bits);
    const Entry& entry = directory[slot / 64];
    const u64 occur = u64(__ldg(entry.occur + 1)) << 32 | __ldg(entry.occur);
    return __ldg(&entry.before) + __popcll(occur & ((1ull << slot % 64) - 1));
  }
};

}  // namespace cupyprims::detail
