// A window of any size and shape, as chords: its unbroken runs along the last axis.
//
// Parameters: those of tile.cuh, with pieces up to 64 wide; kIsBox; and otherwise kLines, which has
// a mask for each line of each piece.
#pragma once

#include "filter/tile.cuh"

namespace cupyprims::detail {

using LineAxes = AxisRange<0, kLastAxis>;
constexpr u32 kLinesInPiece = LineAxes::count(kPiece);

// The window's members in one line of a piece, less those that an earlier piece has had.
__device__ __forceinline__ u64 members_in(u32 piece, u32 line) {
  if constexpr (kIsBox) {
    int repeated[kRank];
    AllAxes::unravel(piece, kPieces, [&](int axis, u32 number) {
      repeated[axis] = number * kPiece(axis) - piece_start(axis, number);
    });
    u64 members = kAllOnes<u64> >> (64 - kPiece(kLastAxis)) & kAllOnes<u64> << repeated[kLastAxis];
    LineAxes::unravel(line, kPiece, [&](int axis, int at) { members *= at >= repeated[axis]; });
    return members;
  } else {
    return kLines.words[piece * kLinesInPiece + line];
  }
}

// Loads each piece's region in turn, and calls `visit(slot, length)` for its chords. The slot is
// that of the tile's first output. The whole block calls it.
template <class Visit>
__device__ __forceinline__ void for_each_chord(const Tile& tile, Word* region, Visit visit) {
#pragma unroll 1
  for (u32 piece = 0; piece < AllAxes::count(kPieces); ++piece) {
    tile.load([&](u32 slot, Word keys) { region[slot] = keys; }, piece);
    __syncthreads();
#pragma unroll 1
    for (u32 line = 0; line < kLinesInPiece; ++line) {
      for (u64 members = members_in(piece, line); members;) {
        const u64 carried = members + (members & -members);  // the first chord's ones become zeros
        const int start = __ffsll(members) - 1, length = __popcll(members & ~carried);
        visit(LineAxes::offset(line, kPiece, kPitches) + start, length);
        members &= carried;
      }
    }
  }
}

}  // namespace cupyprims::detail
