// Extremes of a whole contiguous array.
//
// One launch and one read. Blocks stride over tiles, and a thread remembers only its least key and
// the tile that held it, so the hot loop has no index arithmetic. The block that finishes last
// picks the winning tile and reads that one tile again to find the element.
//
// Parameters: those of job.cuh; kThreads, kPacks (for each thread and tile), kBlocksPerSm.
#include "common/collectives.cuh"
#include "reduce/job.cuh"
#include "reduce/least_key.cuh"

namespace cupyprims::detail {

using Map = Order::Map;
using Best = Candidate<Key, u32>;

constexpr int kTileSize = kThreads * kPacks * kPackSize;

__device__ __forceinline__ Best warp_best(Best mine) {
  const Key key = warp_min(mine.key());
  return {key, warp_min(mine.key() == key ? mine.position() : kAllOnes<u32>)};
}

// Every thread calls it and gets the result.
__device__ __forceinline__ Best block_best(Best mine) {
  constexpr int kWarps = kThreads / kLanes;
  __shared__ Best warp_bests[kWarps];

  mine = warp_best(mine);
  if (lane_id() == 0) warp_bests[warp_id()] = mine;
  __syncthreads();
  mine = warp_best(warp_bests[lane_id() % kWarps]);
  __syncthreads();
  return mine;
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

// Narrows the winning tile to a pack, and the pack to an element.
__device__ __forceinline__ Extreme locate(const Search& search, Tiles tiles, u32 tile, Flip flip) {
  Pack<Key> packs[kPacks];
  tiles.load(tile, packs);
  Best best = Best::worst();
#pragma unroll
  for (int i = 0; i < kPacks; ++i) {
    best.consider_later({least_key<Map, 1>(&packs[i], flip), Tiles::offset(i)});
  }
  const i64 first = tiles.start(tile) + block_best(best).position();

  const u32 position = lane_id() % kPackSize;
  const Key bits = tiles.elements[tiles.clamp(first + position)];
  best = warp_best({Map::merge_ties(Map::encode(bits, Key(flip))), position});
  const bool only_nans = kNans == Nans::kLast && Map::is_nan(best.key());
  return {canonical(Dtype(), Key(__shfl_sync(kAllLanes, +bits, best.position()))),
          search.index_of(tiles.clamp(first + best.position()), only_nans)};
}

// A grid of one block needs no scratch memory.
extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    flat(const Memory memory, const Job job) {
  const Search search{memory, job};
  const Tiles tiles{reinterpret_cast<const Key*>(memory.input + job.input_offset), i64(job.length)};

  // Stream this block's tiles.
  Best best[kSides];
  for (Best& side : best) side = Best::worst();
  for (u32 tile = blockIdx.x; tiles.start(tile) < tiles.length; tile += gridDim.x) {
    Pack<Key> packs[kPacks];
    tiles.load(tile, packs);
#pragma unroll
    for (int i = 0; i < kSides; ++i) {
      best[i].consider_later({least_key<Map, kPacks>(packs, flip_of(i, search.flip())), tile});
    }
  }
  for (Best& side : best) side = block_best(side);

  // Hand the block's result to the last block.
  if (gridDim.x > 1) {
    auto* block_bests = reinterpret_cast<Best(*)[kSides]>(memory.scratch->parts);
    if (threadIdx.x == 0) {
      for (int i = 0; i < kSides; ++i) block_bests[blockIdx.x][i] = best[i];
    }
    if (!search.is_last_block()) return;
    for (u32 block = threadIdx.x; block < gridDim.x; block += kThreads) {
      for (int i = 0; i < kSides; ++i) best[i].consider(block_bests[block][i]);
    }
    for (Best& side : best) side = block_best(side);
  }

  Extreme extremes[kSides];
#pragma unroll
  for (int i = 0; i < kSides; ++i) {
    extremes[i] = locate(search, tiles, best[i].position(), flip_of(i, search.flip()));
  }
  if (threadIdx.x == 0) search.store(0, extremes);
}

}  // namespace cupyprims::detail
