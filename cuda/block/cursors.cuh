// Hands out slots on each side of a bracket.
//
// Order within a side is free, so a block reserves its slots with one atomic for each side.
#pragma once

#include "common/group.cuh"

namespace cupyprims::detail {

// How many entries each side has been given.
template <class Position, int kSides>
struct CursorsOf {
  Position of[kSides];
};

// Reserves a slot for each bit in `members`, and returns the warp's first slot on each side. The
// whole block calls it.
template <int kThreads, class Position, int kSides>
__device__ __forceinline__ auto reserve(CursorsOf<Position, kSides>& cursors,
                                        const u32 (&members)[kSides]) {
  constexpr int kWarps = kThreads / kLanes;
  __shared__ u32 counts[kSides][kWarps];
  __shared__ CursorsOf<Position, kSides> starts[kWarps];
#pragma unroll
  for (int side = 0; side < kSides; ++side) {
    const u32 count = warp_sum(u32(__popc(members[side])));
    if (lane_id() == 0) counts[side][warp_id()] = count;
  }
  __syncthreads();
  if (const u32 side = threadIdx.x; side < kSides) {
    Position total = 0;
    for (const u32 count : counts[side]) total += count;
    Position start = total ? atomicAdd(&cursors.of[side], total) : 0;
    for (int warp = 0; warp < kWarps; start += counts[side][warp++]) starts[warp].of[side] = start;
  }
  __syncthreads();
  return starts[warp_id()];
}

// Gives the lanes that take a slot consecutive ones from `next`, and moves `next` past them.
template <class Position>
__device__ __forceinline__ Position take_slot(bool takes_one, Position& next) {
  const u32 lanes = __ballot_sync(kAllLanes, takes_one);
  const Position slot = next + Group<kLanes>{threadIdx.x}.count_earlier(lanes);
  next += __popc(lanes);
  return slot;
}

// Calls `write(slot, i)` for each item whose bit is set. The fullest lane sets the number of steps.
template <class Position, class Write>
__device__ __forceinline__ void give_slots(u32 members, Position next, Write write) {
  for (; __any_sync(kAllLanes, members); members &= members - 1) {
    const Position slot = take_slot(members, next);
    if (members) write(slot, __ffs(members) - 1);
  }
}

}  // namespace cupyprims::detail
