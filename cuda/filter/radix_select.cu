// Any rank in a window that is too large to sort on chip.
//
// Each thread finds one output, four bits at a time: it counts the next digit of those keys in its
// window that start as the answer does. The threads share only their loads, so the time follows the
// window's area.
//
// Parameters: those of chords.cuh.
#include "filter/chords.cuh"

namespace cupyprims::detail {

constexpr int kDigitBits = 4, kDigits = 1 << kDigitBits;

struct Shared {
  Key region[kRegionSlots];
  Key results[kOutputs];
  u32 counts[kDigits][kThreads];
  Tile::Storage tile;
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    radix_select(const __grid_constant__ Memory memory, const __grid_constant__ Job job) {
  static_assert(kOutputs <= kThreads);
  Shared& shared = shared_memory<Shared>();
  const Tile tile(memory, job, shared.tile);
  const Key* const window =
      shared.region + AllAxes::offset(threadIdx.x % kOutputs, kTile, kPitches);
  const auto count_of = [&](u32 digit) -> u32& { return shared.counts[digit][threadIdx.x]; };

  Widened<Key> answer = 0;
  u32 rank = job.rank;
#pragma unroll 1
  for (int shift = Map::kBits - kDigitBits; shift >= 0; shift -= kDigitBits) {
    for (u32 digit = 0; digit < kDigits; ++digit) count_of(digit) = 0;
    const bool counts_numbers = Map::kIsFloat && shift == Map::kBits - kDigitBits;
    int numbers = 0;
    for_each_chord(tile, shared.region, [&](u32 slot, int length) {
#pragma unroll 8
      for (int i = 0; i < length; ++i) {
        const Widened<Key> digit = (window[slot + i] ^ answer) >> shift;
        if (digit < kDigits) atomicAdd(&count_of(digit), 1u);  // one instruction instead of three
      }
      for (int i = 0; counts_numbers && i < length; ++i) numbers += window[slot + i] <= kLastNumber;
    });
    if (counts_numbers) rank = job.statistic.rank_among(numbers);

    u32 digit = 0;
    while (rank >= count_of(digit)) rank -= count_of(digit++);
    answer |= Widened<Key>(digit) << shift;
  }

  if (threadIdx.x < kOutputs) shared.results[threadIdx.x] = answer;
  __syncthreads();
  tile.store(shared.results, kTileStrides);
}

}  // namespace cupyprims::detail
