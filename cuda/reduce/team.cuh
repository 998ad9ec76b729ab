// The threads of a block that share one output.
#pragma once

#include "common/collectives.cuh"

namespace cupyprims::detail {

// Bits `low` up to `high` of a thread's number say which member of its team it is, and the other
// bits say which team. If `low` is zero a warp reads along the reduced axes, and otherwise across
// outputs.
struct Team {
  u32 low, high;

  __device__ __forceinline__ u32 size() const { return 1u << (high - low); }
  __device__ __forceinline__ u32 member() const { return threadIdx.x >> low & (size() - 1); }
  __device__ __forceinline__ u32 teams_in_block() const { return blockDim.x >> (high - low); }

  // Which of the block's teams this is.
  __device__ __forceinline__ u32 slot() const {
    return threadIdx.x >> high << low | (threadIdx.x & ((1u << low) - 1));
  }

  // Returns the best of those members that share a warp. The whole warp calls it.
  template <class Best>
  __device__ __forceinline__ Best fold_in_warp(Best best) const {
#pragma unroll 1
    for (u32 apart = 1u << low; apart < 1u << lesser(high, kLaneBits); apart *= 2) {
      best.consider(value_of_lane(best, threadIdx.x ^ apart));
    }
    return best;
  }

  // Returns the team's best in its first member. The whole block calls it, once.
  template <int kMostTeamsPerWarp, int kMostWarps, class Best>
  __device__ __forceinline__ Best fold(Best best) const {
    __shared__ Best warp_bests[kMostWarps][kMostTeamsPerWarp];
    best = fold_in_warp(best);
    if (high <= kLaneBits) return best;

    if (lane_id() >> low == 0) warp_bests[warp_id()][lane_id()] = best;
    __syncthreads();
    if (member() == 0) {
      const u32 apart = 1u << (greater(low, kLaneBits) - kLaneBits);
      for (u32 later = apart; later < 1u << (high - kLaneBits); later += apart) {
        best.consider(warp_bests[warp_id() + later][lane_id()]);
      }
    }
    return best;
  }

  // Calls `work` with this team. Teams of one get a compiled copy of it without team arithmetic.
  template <class Work>
  __device__ __forceinline__ void specialise(Work work) const {
    high == 0 ? work(Team{0, 0}) : work(*this);
  }

 private:
  static constexpr u32 kLaneBits = 5;
};

}  // namespace cupyprims::detail
