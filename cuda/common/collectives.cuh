// What warps, blocks and grids do together. Blocks are one-dimensional and made of whole warps.
#pragma once

#include "common/ptx.cuh"
#include "common/types.cuh"

namespace cupyprims::detail {

constexpr int kLanes = 32;

__device__ __forceinline__ u32 lane_id() { return threadIdx.x % kLanes; }
__device__ __forceinline__ u32 warp_id() { return threadIdx.x / kLanes; }

// Returns another lane's value, which may be any number of whole words.
template <class T>
__device__ __forceinline__ T value_of_lane(const T& mine, u32 lane, u32 lanes = kAllLanes) {
  auto theirs = bit_cast<Words<T>>(mine);
#pragma unroll
  for (u32& word : theirs.words) word = __shfl_sync(lanes, word, lane);
  return bit_cast<T>(theirs);
}

// The least of the warp's unsigned values, in every lane.
template <class T>
__device__ __forceinline__ T warp_min(T value) {
  if constexpr (sizeof(T) == 8) {
    const u32 high = warp_min_word(u32(value >> 32));
    return u64(high) << 32 | warp_min_word(u32(value >> 32) == high ? u32(value) : kAllOnes<u32>);
  } else {
    return T(warp_min_word(value));
  }
}

template <class T>
__device__ __forceinline__ T warp_max(T value) {
  return ~warp_min(T(~value));
}

template <class T>
__device__ __forceinline__ T warp_or(T value) {
#pragma unroll
  for (u32 distance = 1; distance < kLanes; distance *= 2) {
    value |= __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
}

// Sums within each team of `kTeam` adjacent lanes. `lane` is the caller's number in its team.
template <class T, int kTeam = kLanes>
__device__ __forceinline__ T warp_inclusive_sum(T value, u32 lane, u32 lanes = kAllLanes) {
#pragma unroll
  for (u32 distance = 1; distance < kTeam; distance *= 2) {
    const T earlier = __shfl_up_sync(lanes, value, distance);
    if (lane >= distance) value += earlier;
  }
  return value;
}

// Returns true in the last of `blocks` blocks to call it. That block then sees what the others
// wrote before their calls. `arrivals` must start at zero.
__device__ __forceinline__ bool arrives_last(u32* arrivals, u32 blocks = gridDim.x) {
  __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicAdd(arrivals, 1u) == blocks - 1;
    __threadfence();
  }
  return __syncthreads_or(last);
}

}  // namespace cupyprims::detail
