// Any rank in a window whose region is too large to sort on chip.
//
// A window is a part of the region, so its answer is at least the region's key of the same rank.
// The keys up to there are only counted. Those above are sorted and searched as in
// sorted_region.cu, one slab of values at a time, and one or two slabs usually hold every answer.
// The region stays in global memory, where the cache serves its several reads.
//
// Parameters: those of columns.cuh and footprint.cuh; kThreads, at least one for each output;
// kItems, a thread's entries in a slab; kArea.
#include "block/tile_sort.cuh"
#include "filter/columns.cuh"
#include "filter/footprint.cuh"

namespace cupyprims::detail {

constexpr int kDigitBits = 8, kBinBits = bits_to_cover(kThreads);
constexpr u32 kSlabEntries = kThreads * kItems, kChunkRounds = 8;

using Ranks = TileRanks<kThreads, kDigitBits>;
using Storage = TileStorage<Key, Ranks, false, false>;
using Sorter = TileSort<Key, kThreads, kItems, kDigitBits, true, Storage>;

struct Shared {
  union {
    Ranks::Storage ranks;
    u32 bins[kThreads];
  };
  Key keys[kSlabEntries];
  u32 positions[kSlabEntries];  // in the order in which the slab was gathered
  u16 origins[kSlabEntries];
  u32 votes[kChunkRounds * kThreads / kLanes], warp_sums[kThreads / kLanes];
  u32 chosen_bin, below_bin, slab_size;
};

struct Region {
  const Memory& memory;
  const Corner corner;

  __device__ __forceinline__ Key operator[](u32 position) const {
    const ElementColumn element{corner.input_offset<AllAxes>(position)};
    return element.encode(element.read(memory, {}));
  }

  // Calls `visit(position, key)` for the thread's share.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
#pragma unroll 1
    for (u32 first = threadIdx.x; first < kPositions; first += 4 * kThreads) {
      Key keys[4];
#pragma unroll
      for (u32 i = 0; i < 4; ++i) keys[i] = (*this)[first + i * kThreads];
#pragma unroll
      for (u32 i = 0; i < 4; ++i) {
        if (first + i * kThreads < kPositions) visit(first + i * kThreads, keys[i]);
      }
    }
  }
};

// A radix select in the whole region.
__device__ __forceinline__ Key key_of_rank(Region region, Shared& shared, u32 rank) {
  Widened<Key> found = 0;
#pragma unroll 1
  for (int shift = (Map::kBits - 1) / kBinBits * kBinBits; shift >= 0; shift -= kBinBits) {
    shared.bins[threadIdx.x] = 0;
    __syncthreads();
    region.for_each([&](u32, Key key) {
      if (const auto bin = (key ^ found) >> shift; bin < kThreads) atomicAdd(&shared.bins[bin], 1u);
    });
    __syncthreads();
    const u32 count = shared.bins[threadIdx.x];
    const u32 below = Group<kThreads>{threadIdx.x}.exclusive_sum(count, shared.warp_sums).before;
    if (rank - below < count) shared.chosen_bin = threadIdx.x, shared.below_bin = below;
    __syncthreads();
    found |= Widened<Key>(shared.chosen_bin) << shift;
    rank -= shared.below_bin;
  }
  return found;
}

struct Counts {
  int in_window, in_region;
};

// Counts the keys from `least` to `greatest`. The block votes on a chunk of positions, and each
// thread then counts the votes under its own footprint.
__device__ __forceinline__ Counts count_keys(Region region, Shared& shared, u32 output, Key least,
                                             Key greatest) {
  Counts counts{};
#pragma unroll 1
  for (u32 first = 0; first < kPositions; first += kChunkRounds * kThreads) {
#pragma unroll 2
    for (u32 i = threadIdx.x; i < kChunkRounds * kThreads; i += kThreads) {
      const bool is_counted =
          first + i < kPositions && Key(region[first + i] - least) <= Key(greatest - least);
      const u32 votes = __ballot_sync(kAllLanes, is_counted);
      if (lane_id() == 0) shared.votes[i / kLanes] = votes;
    }
    __syncthreads();
    int distance = first - position_of_output(output);
#pragma unroll 4
    for (const u32 votes : shared.votes) {
      if (votes) {
        counts.in_window += __popc(votes & footprint_bits(kFootprint.words, distance));
        counts.in_region += __popc(votes);
      }
      distance += kLanes;
    }
    __syncthreads();
  }
  return counts;
}

// Sorts the keys that lie strictly between two others, and returns how many they are.
__device__ __forceinline__ u32 sort_slab(Region region, Shared& shared, Key low, Key high) {
  region.for_each([&](u32 position, Key key) {
    if (key <= low || key >= high) return;
    const u32 entry = atomicAdd(&shared.slab_size, 1u);
    shared.keys[entry] = key;
    shared.positions[entry] = position;
  });
  __syncthreads();
  const u32 size = shared.slab_size;
  const auto key_at = [&](int, u32 entry, u32) {
    return entry < size ? shared.keys[entry] : kAllOnes<Key>;
  };
  Sorter({shared.ranks, shared.keys, shared.origins}, {threadIdx.x}, size)
      .sort(key_at, 0, Map::kBits);
  return size;
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    sorted_slabs(const __grid_constant__ Memory memory, const __grid_constant__ Job job) {
  Shared& shared = shared_memory<Shared>();
  const Corner tile = Corner::of_tile(job, blockIdx.x);
  const Region region{memory, tile.of_region(0)};
  const u32 line = warp_id() % kTileLines, output = output_of_lane(line);

  Counts nans{};
  if constexpr (Map::kIsFloat) {
    nans = count_keys(region, shared, output, Key(kLastNumber + 1), kAllOnes<Key>);
  }
  int rank = job.statistic.rank_among(kArea - nans.in_window);
  const int least_rank = job.statistic.rank_among(greater(kArea - nans.in_region, 0));

  // Slabs alternate with the keys that bound them, of which there may be any number. Once a thread
  // has its answer, its rank is below zero.
  Key answer, low = 0;
  for (u32 passed = 0; __syncthreads_or(rank >= 0);) {
    const bool is_first = passed == 0;
    if (threadIdx.x == 0) shared.slab_size = 0;
    const u32 high_rank = is_first ? least_rank : lesser(passed + kSlabEntries, kPositions - 1);
    const Key high = key_of_rank(region, shared, high_rank);

    if (const u32 size = is_first ? 0 : sort_slab(region, shared, low, high)) {
      const auto position_of = [&](u32 entry) {
        return entry < size ? shared.positions[shared.origins[entry]] : kPositions;
      };
      const auto members_in = [&](u32 batch) {
        return members_of_line(kFootprint.words, line, batch, position_of);
      };
      const bool was_open = rank >= 0;
      const u32 entry = find_entry(members_in, ceil_div(size, kBatchEntries), rank);
      if (was_open && rank < 0) answer = shared.keys[entry];
      if (!__syncthreads_or(rank >= 0)) break;
      passed += size;
    }

    const Counts counts = count_keys(region, shared, output, is_first ? 0 : high, high);
    if (rank >= 0) answer = high;
    rank -= counts.in_window;
    passed += counts.in_region;
    low = high;
  }
  if (threadIdx.x < kOutputs) {
    write_at(memory, {}, tile.output_offset<AllAxes>(output), ElementColumn::decode(&answer, 0));
  }
}

}  // namespace cupyprims::detail
