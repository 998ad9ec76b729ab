// Cuts a few spans of any sizes into tiles, and numbers them without a list.
#pragma once

#include "common/group.cuh"
#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

struct Tile {
  BucketSpan span;  // empty if no tile is left
  u32 number, source;
};

// Thread s looks after source s. The whole block calls each method.
template <int kSources, int kTileSize, int kThreads>
class Tiling {
  static_assert(kSources <= kThreads && kTileSize % kLanes == 0);

 public:
  __device__ __forceinline__ void cut(BucketSpan source) {
    const u32 tiles = source.size ? (source.end() - 1 - first_cut(source)) / kTileSize + 1 : 0;
    const auto [before, total] = Group<kThreads>{threadIdx.x}.exclusive_sum(tiles, warp_sums_);
    if (threadIdx.x < kSources) sources_[threadIdx.x] = {source, total - before - tiles, tiles};
  }

  // Tiles are numbered from the end, which the previous kernel left in the cache. Returns true in
  // the thread that found the tile, if there is one.
  __device__ __forceinline__ bool find(u32 number, Tile& tile) const {
    if (threadIdx.x >= kSources) return false;
    const auto [span, tiles_after, tiles] = sources_[threadIdx.x];
    if (threadIdx.x == 0 && number >= tiles_after + tiles) tile = {};
    if (number - tiles_after >= tiles) return false;
    const u32 cut = first_cut(span) + (tiles_after + tiles - 1 - number) * kTileSize;
    const u32 start = greater(cut, span.start), end = lesser(cut + kTileSize, span.end());
    tile = {{start, end - start}, number, threadIdx.x};
    return true;
  }

 private:
  struct alignas(16) Source {
    BucketSpan span;
    u32 tiles_after, tiles;
  };

  // Cuts fall between whole lines of the cache.
  static __device__ __forceinline__ u32 first_cut(BucketSpan span) {
    return span.start / kLanes * kLanes;
  }

  Source sources_[kSources];
  u32 warp_sums_[kSources / kLanes];
};

}  // namespace cupyprims::detail
