// What the two kernels that find the runs of equal keys in a sorted array share.
//
// The first leaves one bit for each key, so the second reads only the keys that it writes.
//
// Parameters: kThreads. A thread takes 32 keys, and a warp 1,024.
#pragma once

#include "common/group.cuh"
#include "common/keys.cuh"

#include "parameters"

namespace cupyprims::detail {

constexpr u32 kTile = kThreads * kLanes;

template <class Key>
struct Marks {
  const Key* sorted;
  u64 length;
  u32* heads;   // a bit for each key: whether it starts a run
  u64* starts;  // the runs before each tile, and last of all their number
};

// A warp takes its keys in 32 steps. This returns the position of the caller's key in one of them.
// Lane number `step` keeps that step's word of heads.
__device__ __forceinline__ u64 position_in(u32 step) {
  return u64(blockIdx.x) * kTile + warp_id() * kLanes * kLanes + lane_id() + step * kLanes;
}

__device__ __forceinline__ u32& own_word(u32* heads) {
  return heads[u64(blockIdx.x) * kThreads + threadIdx.x];
}

// Returns how many heads the block's earlier threads have, and how many all have.
__device__ __forceinline__ auto count_heads(u32 heads) {
  __shared__ u32 warp_sums[kThreads / kLanes];
  return Group<kThreads>{threadIdx.x}.exclusive_sum(u32(__popc(heads)), warp_sums);
}

}  // namespace cupyprims::detail
