// Any rank in a large window, by sorting the region of a whole tile once.
//
// The region's keys are sorted with their positions. A window's answer is then the member of the
// wanted rank in that list, and finding it takes only counts of bits: one for 32 entries. The time
// does not depend on the values, and each output may want another rank, as NaNs require.
//
// Parameters: those of members.cuh; kItems, the entries of one thread; kIsBox, to use `BoxMembers`.
#include "block/tile_sort.cuh"
#include "filter/members.cuh"

namespace cupyprims::detail {

constexpr int kDigitBits = 8;

using Members = Choose<kIsBox, BoxMembers, FootprintMembers>;
using Ranks = TileRanks<kThreads, kDigitBits>;
using Sorter =
    TileSort<Key, kThreads, kItems, kDigitBits, true, TileStorage<Key, Ranks, false, false>>;

struct Shared {
  union {
    Ranks::Storage ranks;
    Members::Storage members;
  };
  Key keys[kThreads * kItems];
  Key results[kOutputs];
  u16 positions[kThreads * kItems];
  Tile::Storage tile;
};

// Returns the number of the set bit that has `rank` others below it.
__device__ __forceinline__ u32 find_set_bit(Batch batch, int rank) {
  u32 word = batch.words[0], bit = 0;
#pragma unroll
  for (u32 i = 1; i < kBatchWords; ++i) {
    if (const int count = __popc(word); rank >= count) {
      rank -= count, word = batch.words[i], bit = 32 * i;
    }
  }
#pragma unroll
  for (u32 half = 16; half > 0; half /= 2) {
    if (const int count = __popc(word << (32 - half)); rank >= count) {
      rank -= count, word >>= half, bit += half;
    }
  }
  return bit;
}

// The NaNs are the last entries.
__device__ __forceinline__ int count_nans(const Members& members, u32 line, const Key* keys) {
  const auto is_nan = [&](u32 entry) { return keys[lesser(entry, kEntries - 1)] > kLastNumber; };
  int nans = 0;
  for (u32 end = kBatches; end > 0 && is_nan(end * kBatchEntries - 1); --end) {
    const auto vote = [&](u32 entry) { return __ballot_sync(kAllLanes, is_nan(entry)); };
    nans += (members(line, end - 1) & Batch::of(end - 1, vote)).count();
  }
  return nans;
}

__device__ __forceinline__ u32 find_entry(const Members& members, u32 line, int rank) {
  Batch found;
  int found_batch, rank_in_batch;
  for (u32 batch = 0; __any_sync(kAllLanes, rank >= 0); ++batch) {
    const Batch bits = members(line, batch);
    if (rank >= 0) found = bits, found_batch = batch, rank_in_batch = rank;
    rank -= bits.count();
  }
  return found_batch * kBatchEntries + find_set_bit(found, rank_in_batch);
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    sorted_region(const __grid_constant__ Memory memory, const __grid_constant__ Job job) {
  Shared& shared = shared_memory<Shared>();
  const Tile tile(memory, job, shared.tile);
  tile.load([&](u32 slot, Key key) { shared.keys[slot] = key; });
  __syncthreads();

  const auto key_at = [&](int, u32 position, u32) {
    return position < kEntries ? shared.keys[position] : kAllOnes<Key>;
  };
  Sorter({shared.ranks, shared.keys, shared.positions}, {threadIdx.x}, kEntries)
      .sort(key_at, 0, Map::kBits);
  const Members members(shared.members, shared.positions);
  __syncthreads();

  for (u32 line = warp_id(); line < kTileLines; line += kThreads / kLanes) {
    const int nans = Map::kIsFloat ? count_nans(members, line, shared.keys) : 0;
    const int rank = nans ? job.statistic.rank_among(kArea - nans) : job.rank;
    const u32 entry = find_entry(members, line, rank);
    shared.results[line * kLanes + Members::output_in_line()] = shared.keys[entry];
  }
  __syncthreads();
  tile.store(shared.results, kTileStrides);
}

}  // namespace cupyprims::detail
