// The minimum or the maximum in a box, one axis after the other.
//
// A block loads its region once, and shrinks it in place along each axis until the tile is left. So
// the traffic is one read and one write for as many axes as shared memory allows. A window that is
// too long for that comes in pieces, whose regions are folded into one as they are loaded.
//
// Parameters: those of tile.cuh; kRuns, how many outputs a thread makes at once along each axis.
#include "filter/sliding.cuh"
#include "filter/tile.cuh"

namespace cupyprims::detail {

struct Shared {
  alignas(16) Word region[kRegionSlots];
  Tile::Storage tile;
};

// The runs of a line are taken in order, so none overwrites what a later round has yet to read.
template <int kAxis>
__device__ __forceinline__ void shrink_along(Word* region) {
  constexpr int kRun = kRuns(kAxis), kLength = kPiece(kAxis), kStep = kPitches(kAxis);
  constexpr auto counts = [](int axis) {
    return axis < kAxis ? kTile(axis) : axis == kAxis ? kTile(axis) / kRun : kRegion(axis);
  };
  constexpr auto strides = [](int axis) { return kPitches(axis) * (axis == kAxis ? kRun : 1); };
  constexpr u32 kAllRuns = AllAxes::count(counts);
#pragma unroll 1
  for (u32 round = 0; round < kAllRuns; round += kThreads) {
    const bool has_run = round + threadIdx.x < kAllRuns;
    Word* const run = region + AllAxes::offset(round + threadIdx.x, counts, strides);
    Word minima[kRun];
    const auto keep = [&](int i, Word least) { minima[i] = least; };
    if (has_run) slide_window<0, kRun, kLength, kStep>(run, kLength, keep);
    __syncthreads();
    if (has_run) {
#pragma unroll
      for (int i = 0; i < kRun; ++i) run[i * kStep] = minima[i];
    }
  }
  __syncthreads();
}

template <int kAxis = 0>
__device__ __forceinline__ void shrink(Word* region) {
  if constexpr (kPiece(kAxis) > 1) shrink_along<kAxis>(region);
  if constexpr (kAxis < kLastAxis) shrink<kAxis + 1>(region);
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    separable(const __grid_constant__ Memory memory, const __grid_constant__ Job job) {
  Shared& shared = shared_memory<Shared>();
  const Tile tile(memory, job, shared.tile);
#pragma unroll 1
  for (u32 piece = 0; piece < AllAxes::count(kPieces); ++piece) {
    const auto fold = [&](u32 slot, Word keys) {
      shared.region[slot] = piece ? lesser_keys(shared.region[slot], keys) : keys;
    };
    tile.load(fold, piece);
    __syncthreads();
  }
  shrink(shared.region);
  tile.store(shared.region, kPitches);
}

}  // namespace cupyprims::detail
