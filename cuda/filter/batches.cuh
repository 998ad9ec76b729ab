// Finds each window's member of some rank in a sorted list, by counting bits.
//
// A warp works on a line: 32 adjacent outputs, one for each lane. It goes through the list a batch
// of entries at a time, and each lane gets one bit for each entry: whether its window holds it.
#pragma once

#include "common/collectives.cuh"

namespace cupyprims::detail {

constexpr u32 kBatchWords = 4, kBatchEntries = kBatchWords * kLanes;

struct alignas(16) Batch {
  u32 words[kBatchWords];

  // Calls `word_of(entry)` for each of the lane's entries.
  template <class WordOf>
  static __device__ __forceinline__ Batch of(u32 batch, WordOf word_of) {
    Batch made;
#pragma unroll
    for (u32 i = 0; i < kBatchWords; ++i) {
      made.words[i] = word_of(batch * kBatchEntries + i * kLanes + lane_id());
    }
    return made;
  }

  __device__ __forceinline__ Batch operator&(Batch other) const {
#pragma unroll
    for (u32 i = 0; i < kBatchWords; ++i) other.words[i] &= words[i];
    return other;
  }

  __device__ __forceinline__ int count() const {
    return __popc(words[0]) + __popc(words[1]) + __popc(words[2]) + __popc(words[3]);
  }

  // Returns the number of the set bit that has `rank` others below it.
  __device__ __forceinline__ u32 find(int rank) const {
    u32 word = words[0], bit = 0;
#pragma unroll
    for (u32 i = 1; i < kBatchWords; ++i) {
      if (const int count = __popc(word); rank >= count)
        rank -= count, word = words[i], bit = 32 * i;
    }
#pragma unroll
    for (u32 half = 16; half > 0; half /= 2) {
      if (const int count = __popc(word << (32 - half)); rank >= count) {
        rank -= count, word >>= half, bit += half;
      }
    }
    return bit;
  }
};

// Bit j of lane i becomes bit i of lane j. Each step swaps the blocks off the diagonal.
__device__ __forceinline__ u32 transpose_bits(u32 word) {
#pragma unroll
  for (u32 size = 16; size > 0; size /= 2) {
    const bool is_upper = lane_id() & size;
    const u32 low_bits = kAllLanes / ((1u << size) + 1), kept = is_upper ? ~low_bits : low_bits;
    const u32 theirs = __shfl_xor_sync(kAllLanes, word, size);
    word = (word & kept) | (__funnelshift_l(theirs, theirs, is_upper ? -size : size) & ~kept);
  }
  return word;
}

// Returns the entry of the lane's member of that rank. It takes the members that it passes off the
// rank, which so ends below zero unless the list has too few. `members_in(batch)` gives the bits.
template <class MembersIn>
__device__ __forceinline__ u32 find_entry(MembersIn members_in, u32 batches, int& rank) {
  Batch found{};
  int found_batch = 0, rank_in_batch = 0;
  for (u32 batch = 0; batch < batches && __any_sync(kAllLanes, rank >= 0); ++batch) {
    const Batch members = members_in(batch);
    if (rank >= 0) found = members, found_batch = batch, rank_in_batch = rank;
    rank -= members.count();
  }
  return found_batch * kBatchEntries + found.find(rank_in_batch);
}

}  // namespace cupyprims::detail
