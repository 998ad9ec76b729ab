// From a label to its slot: a place in `index` that names it. Tables have an entry for each slot,
// so their size does not depend on the labels' values.
//
// An index usually counts up by one, and then a subtraction finds the slot. Any other has a hash
// table, which hash_index.cu fills.
#pragma once

#include "block/lines.cuh"
#include "common/scramble.cuh"

namespace cupyprims::detail {

struct Index {
  const u64* labels;  // sign-extended; null if they count up from `first`
  u64 first, count;
  u64 takes_positive;  // whether there is no index, and all positive labels share one slot

  // These start at zero.
  u32* has_gaps;
  u32* table;  // each slot plus one, at its label's hash or the next free place
  u64 table_bits;

  __device__ __forceinline__ u32 hash(u64 label) const {
    return u32(hashed(label) >> (64 - table_bits));
  }

  __device__ __forceinline__ u32 after(u32 place) const {
    return (place + 1) & u32((1ull << table_bits) - 1);
  }
};

class Slots {
 public:
  __device__ __forceinline__ explicit Slots(const Index& index)
      : index_(index),
        first_(index.labels ? index.labels[0] : index.first),
        has_gaps_(*index.has_gaps) {}

  template <class Label>
  __device__ __forceinline__ u32 of(Label label) const {
    if (index_.takes_positive) return label > 0 ? 0 : kNoSlot;
    if (!has_gaps_) return u64(label) - first_ < index_.count ? u32(u64(label) - first_) : kNoSlot;
#pragma unroll 1
    for (u32 place = index_.hash(label);; place = index_.after(place)) {
      const u32 slot = __ldg(index_.table + place) - 1;
      if (slot == kNoSlot || __ldg(index_.labels + slot) == u64(label)) return slot;
    }
  }

 private:
  const Index& index_;
  const u64 first_;
  const bool has_gaps_;
};

}  // namespace cupyprims::detail
