// What the kernels that work on the runs of equal keys in sorted rows share.
//
// mark_runs.cu leaves one bit for each key, so the others read only the keys that they write.
//
// Parameters: kThreads. A thread takes 32 keys, and a warp 1,024.
#pragma once

#include "block/histogram.cuh"
#include "common/group.cuh"
#include "common/keys.cuh"

#include "parameters"

namespace cupyprims::detail {

constexpr u32 kTile = kThreads * kLanes;

// A warp takes its keys in 32 steps. This returns the position of the caller's key in one of them.
// Lane number `step` keeps that step's word of heads.
__device__ __forceinline__ u32 position_in_tile(u32 step) {
  return (warp_id() * kLanes + step) * kLanes + lane_id();
}

// Every row starts a tile, and a block takes each tile.
template <class Key>
struct Marks {
  const Key* keys;     // one row after another
  u64 length;          // of a row
  u32* arrivals;       // zero at first
  u64* starts;         // the runs before each tile, and last of all their number
  Bounds<u32>* ends;   // each tile's first head and its last, within the tile
  u32* heads;          // a bit for each key: whether it starts a run
  Divisor<u32> tiles;  // in a row

  __device__ __forceinline__ u32 row() const { return tiles.divide(blockIdx.x).quotient; }
  __device__ __forceinline__ u32 tile_in_row() const { return tiles.divide(blockIdx.x).remainder; }
  __device__ __forceinline__ u64 row_start() const { return row() * length; }

  __device__ __forceinline__ u64 position_in(u32 step) const {
    return u64(tile_in_row()) * kTile + position_in_tile(step);
  }

  __device__ __forceinline__ u32& own_word() const {
    return heads[u64(blockIdx.x) * kThreads + threadIdx.x];
  }
};

// A thread's word of heads, and how many heads the block's earlier threads have, and all of them.
struct Heads {
  u32 word, before, total;

  // The whole block calls it.
  static __device__ __forceinline__ Heads counted(u32 word) {
    __shared__ u32 warp_sums[kThreads / kLanes];
    const auto [before, total] =
        Group<kThreads>{threadIdx.x}.exclusive_sum(u32(__popc(word)), warp_sums);
    return {word, before, total};
  }

  // Calls `visit(step, is_head, through)`, with the tile's heads up to the caller's key included.
  template <class Visit>
  __device__ __forceinline__ void for_each_step(Visit visit) const {
#pragma unroll 8
    for (u32 step = 0; step < kLanes; ++step) {
      const u32 up_to_own = value_of_lane(word, step) << (kLanes - 1 - lane_id());
      visit(step, up_to_own >> (kLanes - 1), value_of_lane(before, step) + __popc(up_to_own));
    }
  }
};

// Stores what follows from each thread's word of heads. The whole block calls it.
template <class Key>
__device__ __forceinline__ void count_heads(const Marks<Key>& marks, u32 word) {
  __shared__ Bounds<u32> ends_of_warps[kThreads / kLanes];
  const u32 first = threadIdx.x * kLanes;
  Bounds<u32> ends{kTile, 0};
  if (word) ends = {first + __ffs(word) - 1, first + kLanes - 1 - leading_zeros(word)};
  ends = Group<kThreads>{threadIdx.x}.extremes(ends, ends_of_warps);
  const u32 runs = Heads::counted(word).total;
  if (threadIdx.x == 0) marks.starts[blockIdx.x] = runs, marks.ends[blockIdx.x] = ends;
  if (arrives_last(marks.arrivals)) counts_to_starts<kThreads>(marks.starts, gridDim.x + 1);
}

}  // namespace cupyprims::detail
