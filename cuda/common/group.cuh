// Threads that work together: a block of any shape, or some of its warps. The group's last warp may
// be part-full.
#pragma once

#include "common/collectives.cuh"

namespace cupyprims::detail {

template <class T>
struct alignas(2 * sizeof(T)) Bounds {
  T least, greatest;
};

template <int kThreads>
struct Group {
  static constexpr u32 kWarps = (kThreads + kLanes - 1) / kLanes;

  u32 rank;

  __device__ __forceinline__ u32 warp() const { return rank / kLanes; }
  __device__ __forceinline__ u32 lane() const { return rank % kLanes; }

  // How many lanes the caller's warp has, and their mask.
  __device__ __forceinline__ u32 lanes() const {
    return kThreads % kLanes ? lesser<u32>(kLanes, kThreads - warp() * kLanes) : kLanes;
  }
  __device__ __forceinline__ u32 mask() const { return kAllLanes >> (kLanes - lanes()); }

  // How many of these lanes come before the caller.
  __device__ __forceinline__ u32 count_earlier(u32 lanes) const {
    return __popc(lanes & ((1u << lane()) - 1));
  }

  // Each lane adds one to the `counter` of its value, as if the lanes went in order. Returns what
  // the counter held before the caller's turn.
  template <class Counter>
  __device__ __forceinline__ u32 take_turns(u32 value, Counter& counter) const {
    const u32 peers = __match_any_sync(mask(), value);
    const u32 earlier = count_earlier(peers), count = counter;
    __syncwarp(mask());
    if (earlier == 0) counter = count + __popc(peers);
    __syncwarp(mask());
    return count + earlier;
  }

  template <class T>
  struct Sums {
    T before, total;
  };

  // The sum of the values of earlier threads, and of all, within the first `kSummed` warps. The
  // whole block calls it, and a barrier must come before `warp_sums` is used again.
  template <int kSummed, class T>
  __device__ __forceinline__ Sums<T> exclusive_sum(T value, T (&warp_sums)[kSummed]) const {
    const bool takes_part = warp() < kSummed;
    Sums<T> sums{};
    if (takes_part) {
      const T inclusive = warp_inclusive_sum(value, lane(), mask());
      if (lane() == lanes() - 1) warp_sums[warp()] = inclusive;
      sums.before = inclusive - value;
    }
    __syncthreads();
    if constexpr (kSummed > 8 && kThreads % kLanes == 0 && sizeof(T) == 4) {
      const u32 sum = lane() < kSummed ? warp_sums[lane()] : 0;
      sums = {sums.before + warp_sum(lane() < warp() ? sum : 0), warp_sum(sum)};
    } else if (takes_part) {
#pragma unroll
      for (u32 other = 0; other < kSummed; ++other) {
        sums.before += other < warp() ? warp_sums[other] : 0;
        sums.total += warp_sums[other];
      }
    }
    return sums;
  }

  // The extremes of the threads' own. The group must be a block of whole warps, and a barrier must
  // come before `of_warps` is used again.
  template <class T>
  __device__ __forceinline__ Bounds<T> extremes(Bounds<T> own,
                                                Bounds<T> (&of_warps)[kWarps]) const {
    own = {warp_min(own.least), warp_max(own.greatest)};
    if (lane() == 0) of_warps[warp()] = own;
    __syncthreads();
    own = of_warps[lane() % kWarps];
    return {warp_min(own.least), warp_max(own.greatest)};
  }

  // Calls `put(item, slot)` for the items whose bits are set in `wanted`, with slots in the order
  // of warp, item and lane. Returns how many there are. The group must be a block of whole warps.
  template <int kItems, class Put>
  __device__ __forceinline__ u32 compact(u32 (&warp_sums)[kWarps], u32 wanted, Put put) const {
    __syncthreads();
    const auto [before, total] = exclusive_sum<kWarps, u32>(__popc(wanted), warp_sums);
    u32 slot = __shfl_sync(kAllLanes, before, 0);
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const u32 lanes = __ballot_sync(kAllLanes, wanted >> i & 1);
      if (wanted >> i & 1) put(i, slot + count_earlier(lanes));
      slot += __popc(lanes);
    }
    return total;
  }
};

// The whole block, for a rare path within a loop. The compiler cannot see through this rank, and so
// does not hoist what depends on it into registers that the usual path needs.
template <int kThreads>
__device__ __forceinline__ Group<kThreads> block_on_a_rare_path() {
  return {__shfl_sync(kAllLanes, threadIdx.x, lane_id())};
}

}  // namespace cupyprims::detail
