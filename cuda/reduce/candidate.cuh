// The least key and the first place where it occurs, across a warp or a block.
#pragma once

#include "common/collectives.cuh"

namespace cupyprims::detail {

template <class Key>
struct Candidate {
  Key key;
  u32 place;

  // Loses to every real candidate, even to one with the greatest key.
  static __device__ __forceinline__ Candidate none() { return {kAllOnes<Key>, kAllOnes<u32>}; }

  __device__ __forceinline__ void consider(Candidate other) {
    if (other.key < key || (other.key == key && other.place < place)) *this = other;
  }
};

template <class Key>
__device__ __forceinline__ Candidate<Key> warp_best(Candidate<Key> mine) {
  const Key key = warp_min(mine.key);
  return {key, warp_min(mine.key == key ? mine.place : kAllOnes<u32>)};
}

// Every thread calls it and gets the result.
template <int kThreads, class Key>
__device__ __forceinline__ Candidate<Key> block_best(Candidate<Key> mine) {
  constexpr int kWarps = kThreads / kLanes;
  __shared__ Candidate<Key> warp_bests[kWarps];

  mine = warp_best(mine);
  if (lane_id() == 0) warp_bests[warp_id()] = mine;
  __syncthreads();
  mine = warp_best(warp_bests[lane_id() % kWarps]);
  __syncthreads();
  return mine;
}

}  // namespace cupyprims::detail
