// Two ways to tell which entries of a sorted region are members of each window of a line.
//
// Parameters: those of footprint.cuh; kThreads.
#pragma once

#include "filter/footprint.cuh"

namespace cupyprims::detail {

constexpr u32 kBatches = ceil_div(kPositions, kBatchEntries);

// The positions in the order of their keys.
struct SortedPositions {
  const u16* positions;

  __device__ __forceinline__ u32 operator()(u32 entry) const {
    return entry < kPositions ? positions[entry] : kPositions;
  }
};

// Any window. Each line asks the footprint about each entry.
class FootprintMembers {
  static constexpr u32 kWords = sizeof(kFootprint) / sizeof(u32);

 public:
  struct Storage {
    u32 footprint[kWords];
  };

  __device__ __forceinline__ FootprintMembers(Storage& storage, SortedPositions positions)
      : storage_(storage), positions_(positions) {
    for (u32 i = threadIdx.x; i < kWords; i += kThreads) storage.footprint[i] = kFootprint.words[i];
  }

  __device__ __forceinline__ Batch operator()(u32 line, u32 batch) const {
    return members_of_line(storage_.footprint, line, batch, positions_);
  }

 private:
  const Storage& storage_;
  const SortedPositions positions_;
};

// A box, in a tile that is one line wide and has up to 32. An entry is a member if it is one both
// along the lines and across them. The bits of each kind are made once, and serve the whole tile.
class BoxMembers {
 public:
  struct Storage {
    Batch along[kBatches][kLanes], across[kBatches][kTileLines];
  };

  __device__ __forceinline__ BoxMembers(Storage& storage, SortedPositions positions)
      : storage_(storage) {
    for (u32 batch = warp_id(); batch < kBatches; batch += kThreads / kLanes) {
      storage.along[batch][output_of_lane(0)] = Batch::of(batch, [&](u32 entry) {
        return transpose_bits(holders(kLastAxis, positions(entry) % kRegion(kLastAxis), 1));
      });
      const Batch across = Batch::of(batch, [&](u32 entry) {
        return transpose_bits(lines_that_hold(positions(entry) / kRegion(kLastAxis)));
      });
      if (lane_id() < kTileLines) storage.across[batch][lane_id()] = across;
    }
  }

  __device__ __forceinline__ Batch operator()(u32 line, u32 batch) const {
    const Batch along = storage_.along[batch][lane_id()], across = storage_.across[batch][line];
    return along & across;
  }

 private:
  // Returns `size` bits for each output along an axis: ones if its window holds the coordinate.
  static __device__ __forceinline__ u32 holders(int axis, int coordinate, int size) {
    const int first = coordinate + 1 - kWindow(axis), end = lesser(coordinate + 1, kTile(axis));
    return low_bits(end * size) & ~low_bits(first * size);
  }

  static __device__ __forceinline__ u32 lines_that_hold(u32 row) {
    u32 lines = kAllLanes;
    AxisRange<0, kLastAxis>::unravel(row, kRegion, [&](int axis, u32 coordinate) {
      const int size = kTileStrides(axis) / kLanes;
      const u32 repeats = kAllLanes / (kAllLanes >> (kLanes - size * kTile(axis)));
      lines &= holders(axis, coordinate, size) * repeats;
    });
    return lines;
  }

  const Storage& storage_;
};

}  // namespace cupyprims::detail
