// A set of keys for `isin`: a bitmap, and a hash table behind it.
//
// Keys count from the least member. If the members' range is narrow, the bitmap has a bit for each
// value in it, and is the whole set. Otherwise each member sets a few bits of one word, by its
// hash. The bitmap then rules out most other keys from the cache, and the table decides the rest.
// The device makes that choice, so the host does not wait.
//
// Parameters: those of common_keys.cuh.
#pragma once

#include "common/scramble.cuh"
#include "search/common_keys.cuh"

namespace cupyprims::detail {

struct Memory {
  const ElementOf<Stored>*members, *least, *greatest;
  const ElementOf<Asked>* queries;
  u8* results;

  // Both start as zeros.
  u32* bitmap;
  Key* table;  // by linear probing; it leaves out the least member, which would be zero
};

struct Job {
  u64 members, queries;
  u64 most_words, hashed_words;  // of the bitmap
  u64 slots;                     // of the table
  u64 inverts;
};

class Set {
 public:
  __device__ __forceinline__ Set(const Memory& memory, const Job& job)
      : least(key_of<Stored>(*memory.least)),
        span(key_of<Stored>(*memory.greatest) - least),
        is_exact(span / 32 < job.most_words),
        words(u32(is_exact ? span / 32 + 1 : job.hashed_words)),
        slots_(u32(job.slots)) {}

  const Key least, span;
  const bool is_exact;
  const u32 words;

  struct Bits {
    u32 word, mask;
  };

  // These take a key less the least, which must not be beyond the span.
  __device__ __forceinline__ Bits bits_for(Key offset) const {
    if (is_exact) return {u32(offset) / 32, 1u << u32(offset) % 32};
    const u64 hash = hash_of(offset);
    const auto bit = [&](int shift) { return 1u << (u32(hash) >> shift) % 32; };
    return {__umulhi(top_word(hash), words), bit(27) | bit(22) | bit(17)};
  }

  __device__ __forceinline__ u32 first_slot(Key offset) const {
    return __umulhi(top_word(hash_of(offset)), slots_);
  }

  __device__ __forceinline__ u32 slot_after(u32 slot) const {
    return slot + 1 < slots_ ? slot + 1 : 0;
  }

 private:
  // With one product, evenly spaced keys would crowd together at some spacings.
  static __device__ __forceinline__ u64 hash_of(u64 offset) { return hashed(hashed(offset)); }

  const u32 slots_;
};

}  // namespace cupyprims::detail
