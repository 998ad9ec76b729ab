// Copies rows from one layout to another, through tiles in shared memory.
//
// Parameters: Piece (an element, or the unit in which one moves); Count and kRank (see
// Rows); kSourceWalk, kTargetWalk; kRows and kLength (of a tile); kThreads and kSharedBytes.
#pragma once

#include "block/tile.cuh"

#include "parameters"

namespace cupyprims::detail {

struct Shape {
  static constexpr int kThreads = detail::kThreads;
  static constexpr int kRows = detail::kRows;
  static constexpr int kLength = detail::kLength;
  static constexpr int kLeastLength = 0;

  // A warp that walks across the rows takes a few positions of each. These land side by side.
  static constexpr int kRowPitch = kLength + greater(32 / kRows, 1);

  static __device__ __forceinline__ u32 slot(Cell cell) {
    return cell.row * kRowPitch + cell.position;
  }
};

static_assert(kRows * Shape::kRowPitch * sizeof(Piece) <= kSharedBytes);

enum Array { kSource, kTarget, kArrays };

struct Memory {
  const u8* source;
  u8* target;
};

struct Job {
  Rows<Count, kRank, kArrays> rows;
  Divisor<u32> tiles_across;
};

// Stores `convert(piece)` for each piece of the block's tile.
template <class Convert>
__device__ __forceinline__ void copy_tile(const Memory& memory, const Job& job, Convert convert) {
  extern __shared__ uint4 dynamic_shared[];
  Piece* const staged = reinterpret_cast<Piece*>(dynamic_shared);

  // Blocks that run together take adjacent rows, and so share the sectors at their tiles' edges.
  const auto [along, across] = job.tiles_across.divide(blockIdx.x);
  const Tile<Shape, Count, kRank, kArrays> tile(job.rows, Count(across) * kRows,
                                                u64(along) * kLength);
  tile.load<kSourceWalk>(memory.source, kSource, staged);
  __syncthreads();
  tile.store<kTargetWalk>(memory.target, kTarget,
                          [&](Cell cell) { return convert(staged[Shape::slot(cell)]); });
}

}  // namespace cupyprims::detail
