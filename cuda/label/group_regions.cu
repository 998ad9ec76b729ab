// Copies the elements of each region together, in any order, which makes the regions segments.
//
// The first lane of each run of one label reserves room for the run. Where its slot has a line, it
// does so within the tile, and the block then reserves once for each line.
//
// Parameters: those of job.cuh; kThreads, kItems and kLines.
#include "common/collectives.cuh"
#include "label/job.cuh"

namespace cupyprims::detail {

struct Shared {
  Lines<kLines> lines;
  Position starts[kLines];  // counts, until the block has reserved
};

// Where an element goes: `offset` is within its line's room, if it has a line.
struct Place {
  u32 line;
  Position offset;
};

constexpr u32 kNoLine = kLines, kNowhere = kLines + 1;

__device__ __forceinline__ Position reserve_globally(const Memory& memory, u32 slot,
                                                     Position count) {
  return Position(atomicAdd(memory.offsets + slot + 1, u64(count)));
}

// The whole warp calls it.
__device__ __forceinline__ Place reserve(const Memory& memory, Shared& shared, u32 slot) {
  const u32 heads = __ballot_sync(kAllLanes, slot != __shfl_up_sync(kAllLanes, slot, 1)) | 1;
  const u32 up_to_own = kAllLanes >> (kLanes - 1 - lane_id()), later = heads & ~up_to_own;
  const u32 head = kLanes - 1 - leading_zeros(heads & up_to_own);
  const Position length = (later ? __ffs(later) - 1 : kLanes) - head;

  Place place{kNowhere, 0};
  if (lane_id() == head && slot != kNoSlot) {
    const u32 line = shared.lines.line_of(slot);
    place = shared.lines.claim(slot) ? Place{line, atomicAdd(&shared.starts[line], length)}
                                     : Place{kNoLine, reserve_globally(memory, slot, length)};
  }
  return {value_of_lane(place.line, head), value_of_lane(place.offset, head) + lane_id() - head};
}

extern "C" __global__ void __launch_bounds__(kThreads)
    group_regions(const Memory memory, const __grid_constant__ Job job) {
  __shared__ Shared shared;
  const Slots slots(job.index);
  const u64 first = u64(blockIdx.x) * kThreads * kItems + threadIdx.x;
  Label labels[kItems];
  Bits elements[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const u64 position = lesser(first + i * kThreads, job.size - 1);
    labels[i] = __ldg(memory.labels + position), elements[i] = __ldg(memory.elements + position);
  }
  for (u32 line = threadIdx.x; line < kLines; line += kThreads) {
    shared.lines.owners[line] = kNoSlot, shared.starts[line] = 0;
  }
  __syncthreads();

  Place places[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const bool exists = first + i * kThreads < job.size;
    places[i] = reserve(memory, shared, exists ? slots.of(number_in(labels[i])) : kNoSlot);
  }
  __syncthreads();

#pragma unroll 4
  for (u32 line = threadIdx.x; line < kLines; line += kThreads) {
    Position& start = shared.starts[line];
    if (start) start = reserve_globally(memory, shared.lines.owners[line], start);
  }
  __syncthreads();

#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const auto [line, offset] = places[i];
    if (line != kNowhere)
      memory.grouped[(line == kNoLine ? 0 : shared.starts[line]) + offset] = elements[i];
  }
}

}  // namespace cupyprims::detail
