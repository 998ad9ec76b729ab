// Any rank in a small window, by a sorting network that several outputs share.
//
// A thread takes a few adjacent outputs, whose windows overlap. cupyprims/_filter/networks.py lists
// the minima and maxima that find them all, and that list becomes straight-line code here. Traffic
// is one read and one write, and from 5 x 5 on the comparisons take longer than that.
//
// Parameters: those of tile.cuh and network_steps.cuh; NETWORK; kThreadTile, the outputs of one
// thread; kVector, how many words it moves at once; kMembers, the kArea slots of a window; and
// kSkipsNans, if NaNs can change the rank.
#include "filter/network_steps.cuh"
#include "filter/tile.cuh"

namespace cupyprims::detail {

struct Shared {
  alignas(16) Word region[kRegionSlots];
  alignas(16) Word results[kOutputs];
  Tile::Storage tile;
};

__device__ __forceinline__ void run_network(const Word* region, Word* outputs, u32 one) {
  const auto* const keys = reinterpret_cast<const Vector<kVector>*>(region);
  auto* const results = reinterpret_cast<Vector<kVector>*>(outputs);
  NETWORK;
}

// The network took the NaNs for the greatest keys, so its answer may be a few ranks too high. This
// steps down from there through the window's keys.
__device__ __forceinline__ void skip_nans(const Job& job, const KeyInWord* keys,
                                          KeyInWord& answer) {
  int nans = 0;
#pragma unroll
  for (int i = 0; i < kArea; ++i) nans += keys[kKeysPerWord * kMembers.words[i]] > kLastNumber;
  const int numbers = kArea - nans, rank = job.statistic.rank_among(numbers);
  if (numbers == 0 || rank == job.rank) return;

  Widened<Key> bound = lesser<Key>(answer, Key(kLastNumber + 1));
  for (;;) {
    // The differences of lower keys wrap around, so the greatest belongs to the next key down.
    int lower = 0;
    Widened<Key> step = 0;
#pragma unroll
    for (int i = 0; i < kArea; ++i) {
      const Widened<Key> key = keys[kKeysPerWord * kMembers.words[i]];
      lower += key < bound;
      step = greater(step, key - bound);
    }
    if (lower > rank) bound += step;
    if (lower <= rank + 1) break;
  }
  answer = bound;
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    network(const __grid_constant__ Memory memory, const __grid_constant__ Job job) {
  Shared& shared = shared_memory<Shared>();
  const Tile tile(memory, job, shared.tile);

  Word greatest = 0;
  tile.load([&](u32 slot, Word keys) {
    shared.region[slot] = keys;
    greatest = greater_keys(greatest, keys);
  });
  const bool saw_nan =
      greater(key_in(greatest, 0), key_in(greatest, kKeysPerWord - 1)) > kLastNumber;
  const bool has_nans = __syncthreads_or(kSkipsNans && saw_nan);

  constexpr auto counts = [](int axis) { return kTile(axis) / kThreadTile(axis); };
#pragma unroll 1
  for (u32 number = threadIdx.x; number < AllAxes::count(counts); number += kThreads) {
    u32 slot = 0, output = 0;
    AllAxes::unravel(number, counts, [&](int axis, u32 coordinate) {
      slot += coordinate * kThreadTile(axis) * kPitches(axis);
      output += coordinate * kThreadTile(axis) * kTileStrides(axis);
    });
    run_network(shared.region + slot, shared.results + output, job.one);
  }

  if (kSkipsNans && has_nans) {
    __syncthreads();
#pragma unroll 1
    for (u32 i = threadIdx.x; i < kOutputs * kKeysPerWord; i += kThreads) {
      const Word* const window = shared.region + AllAxes::offset(i / kKeysPerWord, kTile, kPitches);
      skip_nans(job, reinterpret_cast<const KeyInWord*>(window) + i % kKeysPerWord,
                reinterpret_cast<KeyInWord*>(shared.results)[i]);
    }
  }
  __syncthreads();
  tile.store(shared.results, kTileStrides);
}

}  // namespace cupyprims::detail
