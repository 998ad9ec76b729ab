// Reading keys at the speed of memory, for kernels that only count them.
#pragma once

#include "common/pack.cuh"

namespace cupyprims::detail {

// Calls `visit(bits)` for the keys in part number `part`, in no particular order.
template <int kThreads, int kPacks, class Key, class Visit>
__device__ __forceinline__ void for_each_key(const Key* keys, u64 length, u32 part, u32 parts,
                                             Visit visit) {
  constexpr int kPackSize = Pack<Key>::kSize;
  constexpr int kStride = kThreads * kPackSize, kTileSize = kPacks * kStride;
  const u64 head = lesser<u64>(length, Pack<Key>::to_boundary(keys));
  const u32 tiles = u32((length - head) / kTileSize);

  for (u32 tile = part; tile < tiles; tile += parts) {
    const u64 first = head + u64(tile) * kTileSize + threadIdx.x * kPackSize;
    Pack<Key> packs[kPacks];
#pragma unroll
    for (int i = 0; i < kPacks; ++i) packs[i] = Pack<Key>::load(keys + first + i * kStride);
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
#pragma unroll
      for (int j = 0; j < kPackSize; ++j) visit(packs[i][j]);
    }
  }

  // The keys before and after the whole, aligned tiles.
  const u64 body = u64(tiles) * kTileSize;
  const u32 leftovers = u32(length - body);
  for (u32 i = part * kThreads + threadIdx.x; i < leftovers; i += parts * kThreads) {
    visit(keys[i < head ? i : body + i]);
  }
}

}  // namespace cupyprims::detail
