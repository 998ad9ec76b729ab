// The minimum, the maximum or both of a contiguous array, with their first indices.
//
// One launch and one read. Blocks stride over tiles, and a thread remembers only its least key and
// the tile that held it, so the hot loop has no index arithmetic. The block that finishes last
// picks the winning tile and reads that one tile again to find the element. A maximum is the
// minimum of flipped keys.
//
// Parameters: Dtype, kFindsMin, kFindsMax, kNans (first: a NaN wins; last: NaNs are skipped),
// kThreads, kPacks (for each thread and tile), kBlocksPerSm.
#include "common/collectives.cuh"
#include "common/keys.cuh"
#include "common/pack.cuh"
#include "reduce/candidate.cuh"
#include "reduce/least_key.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, kNans>;
using Key = Map::Key;

constexpr int kPackSize = Pack<Key>::kSize;
constexpr int kTileSize = kThreads * kPacks * kPackSize;
constexpr int kSearches = kFindsMin + kFindsMax;

__device__ __forceinline__ constexpr Key flip_of(int search) {
  return search == 0 && kFindsMin ? Key(0) : kAllOnes<Key>;
}

// The array, cut into tiles that start at 16-byte boundaries. Where a tile hangs over an end, it
// repeats the element at that end: the extremes stay the same, and clamping an index undoes it.
struct Tiles {
  const Key* elements;
  i64 length;

  __device__ __forceinline__ i64 start(u32 tile) const {
    return i64(tile) * kTileSize - Pack<Key>::misalignment(elements);
  }

  __device__ __forceinline__ i64 clamp(i64 index) const {
    return greater(0ll, lesser(index, length - 1));
  }

  __device__ __forceinline__ bool covers(i64 first, int count) const {
    return first >= 0 && first + count <= length;
  }

  // Where a thread's pack begins in the tile.
  static __device__ __forceinline__ u32 offset(int pack) {
    return (pack * kThreads + threadIdx.x) * kPackSize;
  }

  __device__ __forceinline__ Pack<Key> load_clamped(i64 first) const {
    if (covers(first, kPackSize)) return Pack<Key>::load(elements + first);
    return Pack<Key>::gather([&](int i) { return elements[clamp(first + i)]; });
  }

  __device__ __forceinline__ void load(u32 tile, Pack<Key> (&packs)[kPacks]) const {
    const i64 first = start(tile);
    if (covers(first, kTileSize)) {
      const Key* mine = elements + first + offset(0);
#pragma unroll
      for (int i = 0; i < kPacks; ++i) packs[i] = Pack<Key>::load(mine + i * kThreads * kPackSize);
    } else {
#pragma unroll
      for (int i = 0; i < kPacks; ++i) packs[i] = load_clamped(first + offset(i));
    }
  }
};

struct Scratch {
  alignas(16) u32 arrivals;
  alignas(16) Candidate<Key> block_bests[1][kSearches];  // one row for each block of the grid
};

struct Extreme {
  Key bits;
  i64 index;
};

// Narrows the winning tile to a pack, and the pack to an element.
__device__ __forceinline__ Extreme locate(Tiles tiles, u32 tile, Key flip) {
  Pack<Key> packs[kPacks];
  tiles.load(tile, packs);
  auto best = Candidate<Key>::none();
#pragma unroll
  for (int i = 0; i < kPacks; ++i) {
    best.consider({least_key<Map, 1>(&packs[i], flip), Tiles::offset(i)});
  }
  const i64 first = tiles.start(tile) + block_best<kThreads>(best).place;

  const u32 place = lane_id() % kPackSize;
  const Key bits = tiles.elements[tiles.clamp(first + place)];
  best = warp_best<Key>({Map::merge_ties(Map::encode(bits, flip)), place});
  const bool only_nans = kNans == Nans::kLast && Map::is_nan(best.key);
  return {Key(__shfl_sync(kAllLanes, +bits, best.place)),
          only_nans ? -1 : tiles.clamp(first + best.place)};
}

enum Output : u64 { kMin, kArgmin, kMax, kArgmax };

// Mirrored in cupyprims/_reduce/plan.py.
struct Settings {
  i64 length;
  u64 index_bytes;
  Output outputs[4];  // what each result receives
};

// Byte by byte, which suits any index dtype and any alignment.
__device__ __forceinline__ void store(const Extreme (&found)[kSearches], Output output,
                                      u64 index_bytes, u8* result) {
  const Extreme extreme = output >= kMax ? found[kSearches - 1] : found[0];
  const bool is_index = output == kArgmin || output == kArgmax;
  const u64 word = is_index ? u64(extreme.index) : u64(extreme.bits);
  if (result && threadIdx.x < (is_index ? index_bytes : sizeof(Key))) {
    result[threadIdx.x] = u8(word >> 8 * threadIdx.x);
  }
}

// Unused results are null. A grid of one block needs no scratch.
extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    extremes(const Key* elements, const Settings settings, Scratch* scratch, u8* result0,
             u8* result1, u8* result2, u8* result3) {
  const Tiles tiles{elements, settings.length};

  // Stream this block's tiles. They come in order, so only a strictly lesser key takes over.
  Candidate<Key> best[kSearches];
  for (auto& candidate : best) candidate = {kAllOnes<Key>, blockIdx.x};
  for (u32 tile = blockIdx.x; tiles.start(tile) < tiles.length; tile += gridDim.x) {
    Pack<Key> packs[kPacks];
    tiles.load(tile, packs);
#pragma unroll
    for (int search = 0; search < kSearches; ++search) {
      const Key key = least_key<Map, kPacks>(packs, flip_of(search));
      if (key < best[search].key) best[search] = {key, tile};
    }
  }
  for (auto& candidate : best) candidate = block_best<kThreads>(candidate);

  // Hand the block's result to the last block.
  if (gridDim.x > 1) {
    auto* block_bests = scratch->block_bests;
    if (threadIdx.x == 0) {
      for (int search = 0; search < kSearches; ++search) {
        block_bests[blockIdx.x][search] = best[search];
      }
    }
    if (!arrives_last(&scratch->arrivals)) return;
    for (u32 block = threadIdx.x; block < gridDim.x; block += kThreads) {
      for (int search = 0; search < kSearches; ++search) {
        best[search].consider(block_bests[block][search]);
      }
    }
    for (auto& candidate : best) candidate = block_best<kThreads>(candidate);
  }

  // Finish reading before anything is written: an output may lie inside the input.
  Extreme found[kSearches];
#pragma unroll
  for (int search = 0; search < kSearches; ++search) {
    found[search] = locate(tiles, best[search].place, flip_of(search));
  }
  __syncthreads();
  u8* const results[] = {result0, result1, result2, result3};
#pragma unroll
  for (int i = 0; i < 2 * kSearches; ++i) {
    store(found, settings.outputs[i], settings.index_bytes, results[i]);
  }
}

}  // namespace cupyprims::detail
