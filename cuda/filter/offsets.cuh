// Where a tile's elements lie in the arrays, borders included.
//
// The first axes number the rows of a tile, and the others its columns. An element's offset is that
// of its row plus that of its column.
//
// Parameters: those of job.cuh; kRowAxes; kHasFill, if any border is constant.
#pragma once

#include "border/index.cuh"
#include "filter/job.cuh"

namespace cupyprims::detail {

using RowAxes = AxisRange<0, kRowAxes>;
using ColumnAxes = AxisRange<kRowAxes, kRank>;

// An offset in bytes, or a mark for a place that has no element.
struct Offset {
  static constexpr i64 kNowhere = i64(1) << 62;

  i64 bytes;

  __device__ __forceinline__ bool exists() const { return top_word(bytes) != top_word(kNowhere); }
};

// This is called only beyond an edge, and is too long to repeat for each column.
__device__ __noinline__ inline i64 index_beyond_edge(Border border, i64 coordinate, i64 length) {
  switch (border) {
    case Border::kReplicate:
      return border_index<Border::kReplicate>(coordinate, length);
    case Border::kReflect:
      return border_index<Border::kReflect>(coordinate, length);
    case Border::kWrap:
      return border_index<Border::kWrap>(coordinate, length);
    case Border::kReflect101:
      return border_index<Border::kReflect101>(coordinate, length);
    default:
      return border_index<Border::kConstant>(coordinate, length);
  }
}

// The last piece along an axis overlaps the one before, so that all have one shape.
__device__ __forceinline__ int piece_start(int axis, u32 number) {
  return lesser<u32>(number * kPiece(axis), kWindow(axis) - kPiece(axis));
}

// The coordinates of the first element of a tile, or of a region.
struct Corner {
  const Job& job;
  i64 at[kRank];

  static __device__ __forceinline__ Corner of_tile(const Job& job, u32 number) {
    Corner corner{job};
#pragma unroll
    for (int axis = kLastAxis; axis >= 0; --axis) {
      const auto [outer, tile] = job.axes[axis].tiles.divide(number);
      const u32 extent = kTile(axis) * (axis == kRowAxes ? kKeysPerWord : 1);
      corner.at[axis] = u64(axis ? tile : number) * extent;
      number = outer;
    }
    return corner;
  }

  __device__ __forceinline__ Corner of_region(u32 piece) const {
    Corner corner = *this;
    AllAxes::unravel(piece, kPieces, [&](int axis, u32 number) {
      corner.at[axis] += piece_start(axis, number) - job.axes[axis].before;
    });
    return corner;
  }

  // The second tile of a pair follows the first along the first axis of the columns.
  __device__ __forceinline__ Corner of_half(int half) const {
    Corner corner = *this;
    corner.at[kRowAxes] += half * kTile(kRowAxes);
    return corner;
  }

  // Of a row or a column of a region, however far beyond an edge it lies.
  template <class SomeAxes>
  __device__ __forceinline__ Offset input_offset(u32 number) const {
    i64 bytes = 0;
    bool exists = true;
    SomeAxes::unravel(number, kRegion, [&](int axis, u32 coordinate) {
      const Job::Axis& along = job.axes[axis];
      i64 index = at[axis] + coordinate;
      if (u64(index) >= u64(along.length)) {
        index = index_beyond_edge(Border(along.border), index, along.length);
      }
      exists &= !kHasFill || index >= 0;
      bytes += index * along.input_stride;
    });
    return {exists ? bytes : Offset::kNowhere};
  }

  // Of a row or a column of a tile.
  template <class SomeAxes>
  __device__ __forceinline__ Offset output_offset(u32 number) const {
    i64 bytes = 0;
    bool exists = true;
    SomeAxes::unravel(number, kTile, [&](int axis, u32 coordinate) {
      exists &= at[axis] + coordinate < job.axes[axis].length;
      bytes += (at[axis] + coordinate) * job.axes[axis].output_stride;
    });
    return {exists ? bytes : Offset::kNowhere};
  }
};

}  // namespace cupyprims::detail
