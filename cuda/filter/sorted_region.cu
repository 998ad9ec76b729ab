// Any rank in a large window, by sorting the region of a whole tile once.
//
// The region's keys are sorted with their positions. A window's answer is then the member of the
// wanted rank in that list, and finding it takes only counts of bits: one for 32 entries. The time
// does not depend on the values, and each output may want another rank, as NaNs require.
//
// Parameters: those of tile.cuh and members.cuh; kItems, the entries of one thread; kArea;
// kSharesMasks, to use `BoxMembers`.
#include "block/tile_sort.cuh"
#include "filter/members.cuh"
#include "filter/tile.cuh"

namespace cupyprims::detail {

constexpr int kDigitBits = 8;

using Members = Choose<kSharesMasks, BoxMembers, FootprintMembers>;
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

// The NaNs are the last entries.
__device__ __forceinline__ int count_nans(const Members& members, u32 line, const Key* keys) {
  const auto is_nan = [&](u32 entry) { return keys[lesser(entry, kPositions - 1)] > kLastNumber; };
  int nans = 0;
  for (u32 end = kBatches; end > 0 && is_nan(end * kBatchEntries - 1); --end) {
    const auto vote = [&](u32 entry) { return __ballot_sync(kAllLanes, is_nan(entry)); };
    nans += (members(line, end - 1) & Batch::of(end - 1, vote)).count();
  }
  return nans;
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    sorted_region(const __grid_constant__ Memory memory, const __grid_constant__ Job job) {
  Shared& shared = shared_memory<Shared>();
  const Tile tile(memory, job, shared.tile);
  tile.load([&](u32 slot, Key key) { shared.keys[slot] = key; });
  __syncthreads();

  const auto key_at = [&](int, u32 position, u32) {
    return position < kPositions ? shared.keys[position] : kAllOnes<Key>;
  };
  Sorter({shared.ranks, shared.keys, shared.positions}, {threadIdx.x}, kPositions)
      .sort(key_at, 0, Map::kBits);
  const Members members(shared.members, {shared.positions});
  __syncthreads();

  for (u32 line = warp_id(); line < kTileLines; line += kThreads / kLanes) {
    const int nans = Map::kIsFloat ? count_nans(members, line, shared.keys) : 0;
    int rank = nans ? job.statistic.rank_among(kArea - nans) : job.rank;
    const u32 entry = find_entry([&](u32 batch) { return members(line, batch); }, kBatches, rank);
    shared.results[output_of_lane(line)] = shared.keys[entry];
  }
  __syncthreads();
  tile.store(shared.results, kTileStrides);
}

}  // namespace cupyprims::detail
