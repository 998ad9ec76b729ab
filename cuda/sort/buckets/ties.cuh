// In a stable sort of bare floats, the only ties that show are among the zeros and among the NaNs,
// and only if their bits differ. count_buckets.cu counts them, and ties.cu puts them in order.
#pragma once

#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

// The zeros and the NaNs of one tile are counted in the two halves of a word.
__device__ __forceinline__ u32 tie_count_of(Key key) {
  return Map::is_nan(key) ? 1 << 16 : Map::can_tie(key);
}

__device__ __forceinline__ u32 ties_of_kind(u32 counts, u32 kind) {
  return u16(counts >> 16 * kind);
}

// What one thread has seen of a row's ties.
class TieCounter {
 public:
  __device__ __forceinline__ void add(Key key) {
    if (!Map::can_tie(key)) return;
    in_tile_ += tie_count_of(key);
    Map::is_nan(key) ? note(seen_[1], key) : note(seen_[0], key);
  }

  // Whole warps call these two.
  __device__ __forceinline__ void close_tile(u32& total) {
    const u32 counts = warp_sum(in_tile_);
    if (lane_id() == 0 && counts) atomicAdd(&total, counts);
    for (u32 kind = 0; kind < 2; ++kind) seen_[kind].count += ties_of_kind(counts, kind);
    in_tile_ = 0;
  }

  __device__ __forceinline__ void close_row(Ties (&totals)[2]) const {
    for (u32 kind = 0; kind < 2; ++kind) {
      if (seen_[kind].count == 0) continue;
      const Key ones = warp_or(seen_[kind].ones), zeros = warp_or(seen_[kind].zeros);
      if (lane_id() > 0) continue;
      atomicOr(&totals[kind].ones, ones);
      atomicOr(&totals[kind].zeros, zeros);
      atomicAdd(&totals[kind].count, seen_[kind].count);
    }
  }

 private:
  static __device__ __forceinline__ void note(Ties& ties, Key key) {
    ties.ones |= key;
    ties.zeros |= ~key;
  }

  Ties seen_[2] = {};
  u32 in_tile_ = 0;
};

}  // namespace cupyprims::detail
