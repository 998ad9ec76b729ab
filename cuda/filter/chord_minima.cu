// The minimum or the maximum in a large footprint, such as a disc.
//
// A chord is an unbroken run of the footprint along the last axis. A thread keeps a run of adjacent
// outputs, and slides each chord over them. So an output costs a fraction of a load for each member
// of the window. The footprint comes in pieces, so it may have any size.
//
// Parameters: those of tile.cuh, with pieces up to 64 wide; kLines, which has a mask for each line
// of each piece; kRun, which is odd, so that the threads' runs use all the banks.
#include "filter/sliding.cuh"
#include "filter/tile.cuh"

namespace cupyprims::detail {

using LineAxes = AxisRange<0, kLastAxis>;
constexpr u32 kLinesInPiece = LineAxes::count(kPiece);

struct Shared {
  Word region[kRegionSlots];
  Word results[kOutputs];
  Tile::Storage tile;
};

// Calls `visit(slot, length)` for each chord of a piece. The slot is that of the first output.
template <class Visit>
__device__ __forceinline__ void for_each_chord(u32 piece, Visit visit) {
#pragma unroll 1
  for (u32 line = 0; line < kLinesInPiece; ++line) {
    for (u64 members = kLines.words[piece * kLinesInPiece + line]; members;) {
      const u64 carried = members + (members & -members);  // the first chord's ones become zeros
      const int start = __ffsll(members) - 1, length = __popcll(members & ~carried);
      visit(LineAxes::offset(line, kPiece, kPitches) + start, length);
      members &= carried;
    }
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    chord_minima(const __grid_constant__ Memory memory, const __grid_constant__ Job job) {
  static_assert(kOutputs <= kThreads * kRun);
  Shared& shared = shared_memory<Shared>();
  const Tile tile(memory, job, shared.tile);
  const u32 first = threadIdx.x * kRun;
  const Word* const window = shared.region + AllAxes::offset(first, kTile, kPitches);

  Word minima[kRun];
#pragma unroll
  for (Word& least : minima) least = kAllOnes<Word>;
  const auto offer = [&](int i, Word keys) { minima[i] = lesser_keys(minima[i], keys); };
#pragma unroll 1
  for (u32 piece = 0; piece < AllAxes::count(kPieces); ++piece) {
    tile.load([&](u32 slot, Word keys) { shared.region[slot] = keys; }, piece);
    __syncthreads();
    if (first >= kOutputs) continue;
    for_each_chord(piece, [&](u32 slot, int length) {
      if (length >= kRun) return slide_window<0, kRun, kRun, 1>(window + slot, length, offer);
      if (length >= 5) return slide_window<0, kRun, 5, 1>(window + slot, length, offer);
      for (int i = 0; i < length; ++i) slide_window<0, kRun, 1, 1>(window + slot + i, 1, offer);
    });
  }

  if (first < kOutputs) {
#pragma unroll
    for (int i = 0; i < kRun; ++i) shared.results[first + i] = minima[i];
  }
  __syncthreads();
  tile.store(shared.results, kTileStrides);
}

}  // namespace cupyprims::detail
