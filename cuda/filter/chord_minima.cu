// The minimum or the maximum in a large footprint, such as a disc.
//
// A thread keeps a run of adjacent outputs, and slides each chord of the footprint over them. So an
// output costs a fraction of a load for each member of the window.
//
// Parameters: those of chords.cuh; kRun, which is odd, so that the threads' runs use all the banks.
#include "filter/chords.cuh"
#include "filter/sliding.cuh"

namespace cupyprims::detail {

struct Shared {
  Word region[kRegionSlots];
  Word results[kOutputs];
  Tile::Storage tile;
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    chord_minima(const __grid_constant__ Memory memory, const __grid_constant__ Job job) {
  static_assert(kOutputs <= kThreads * kRun);
  Shared& shared = shared_memory<Shared>();
  const Tile tile(memory, job, shared.tile);
  const u32 first = threadIdx.x * kRun;
  const Word* const window = shared.region + AllAxes::offset(first % kOutputs, kTile, kPitches);

  Word minima[kRun];
#pragma unroll
  for (Word& least : minima) least = kAllOnes<Word>;
  const auto offer = [&](int i, Word keys) { minima[i] = lesser_keys(minima[i], keys); };
  for_each_chord(tile, shared.region, [&](u32 slot, int length) {
    if (length >= kRun) return slide_window<0, kRun, kRun, 1>(window + slot, length, offer);
    if (length >= 5) return slide_window<0, kRun, 5, 1>(window + slot, length, offer);
    for (int i = 0; i < length; ++i) slide_window<0, kRun, 1, 1>(window + slot + i, 1, offer);
  });

  if (first < kOutputs) {
#pragma unroll
    for (int i = 0; i < kRun; ++i) shared.results[first + i] = minima[i];
  }
  __syncthreads();
  tile.store(shared.results, kTileStrides);
}

}  // namespace cupyprims::detail
