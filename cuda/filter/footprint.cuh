// Which positions of a region belong to which windows, for a window of any shape.
//
// Positions are numbered in C order. One belongs to an output's window if the footprint, laid out
// at the region's pitches, has a bit at their distance. So 32 adjacent bits of the footprint answer
// for 32 positions and one output, or for one position and a line of outputs, last first.
//
// Parameters: those of job.cuh; kIsBox; or else kFootprint, whose bits follow kFarthest zeros.
#pragma once

#include "filter/batches.cuh"
#include "filter/job.cuh"

namespace cupyprims::detail {

constexpr u32 kPositions = kRegionSlots;  // and this is itself a position that no window holds
constexpr u32 kTileLines = kOutputs / kLanes;

// Where an output's window starts.
__device__ __forceinline__ int position_of_output(u32 output) {
  return AllAxes::offset(output, kTile, kPitches);
}

// A word of so many ones, or of 32 if that is fewer.
__device__ __forceinline__ u32 low_bits(int count) {
  return __funnelshift_lc(kAllLanes, 0, greater(count, 0));
}

// The footprint's 32 bits from a distance on. A box needs no table: the gaps between its rows are
// so long that the bits meet only the row of the last.
__device__ __forceinline__ u32 footprint_bits(const u32* footprint, int distance) {
  if constexpr (kIsBox) {
    u32 bits = kAllLanes;
    AllAxes::unravel(distance + 31, kRegion, [&](int axis, int last) {
      const u32 in_row = low_bits(31 - last + kWindow(axis)) & ~low_bits(31 - last);
      bits &= axis == kLastAxis ? in_row : last < kWindow(axis) ? kAllLanes : 0;
    });
    return bits;
  } else {
    const u32 bit = distance + kFarthest;
    return __funnelshift_r(footprint[bit / 32], footprint[bit / 32 + 1], bit);
  }
}

// The lane's output, which `members_of_line` numbers backwards.
__device__ __forceinline__ u32 output_of_lane(u32 line) {
  return line * kLanes + kLanes - 1 - lane_id();
}

// Each lane asks which of the line's windows hold one entry. Transposed, the answers tell each lane
// which entries its own window holds.
template <class PositionOf>
__device__ __forceinline__ Batch members_of_line(const u32* footprint, u32 line, u32 batch,
                                                 PositionOf position_of) {
  const int last_output = position_of_output(line * kLanes + kLanes - 1);
  return Batch::of(batch, [&](u32 entry) {
    return transpose_bits(footprint_bits(footprint, position_of(entry) - last_output));
  });
}

}  // namespace cupyprims::detail
