// A rising curve that spreads keys evenly over its height: an estimate of their quantiles.
//
// The range of the keys is cut into equal cells, and the curve is a straight line across each. Wide
// keys go through a second such table, which cuts finely where the first found many keys: a float64
// has so many exponents that one cell covers a whole power of two. Whatever the tables hold, a
// greater key never lies lower, so a poor fit costs time and never order.
#pragma once

#include "common/collectives.cuh"

namespace cupyprims::detail {

// The line across a cell, in 16-bit units of the curve's height.
struct Line {
  static constexpr u32 kFullHeight = 0xffff;

  u32 word;

  static __device__ __forceinline__ Line from(u32 height, u32 rise) {
    return {height << 16 | rise};
  }

  __device__ __forceinline__ u32 at(u32 fraction) const {
    return (word & 0xffff0000) + __umulhi(fraction, word << 16);
  }
};

template <class Key, int kLevels, int kCellBits>
struct Curve {
  static constexpr u32 kCells = 1 << kCellBits;

  // The range of keys that the cells cover. A key outside it counts as the nearer end.
  struct Frame {
    Key least, width;
    Key zoom;  // a power of two; multiplying uses the idler of the two integer pipelines

    // Cells start at round numbers, because the density of floats jumps at each power of two.
    static __device__ __forceinline__ Frame around(Key least, Key greatest) {
      const u32 bits = 8 * sizeof(Key) - leading_zeros(Key(greatest - least));
      const u32 rounded_bits = greater<u32>(bits + 1, kCellBits) - kCellBits;
      least = least >> rounded_bits << rounded_bits;
      return {least, greatest - least, Key(1) << leading_zeros(Key(greatest - least) | 1)};
    }
  };

  struct alignas(16) Tables {
    Line lines[kLevels][kCells];

    template <int kThreads>
    __device__ __forceinline__ void copy(const Tables& source) {
      for (u32 i = threadIdx.x; i < sizeof(lines) / 16; i += kThreads) {
        reinterpret_cast<uint4*>(lines)[i] = reinterpret_cast<const uint4*>(source.lines)[i];
      }
    }
  };

  const Frame frame;
  const Tables& tables;

  static __device__ __forceinline__ u32 cell_at(u32 height) { return height >> (32 - kCellBits); }

  __device__ __forceinline__ u32 height(Key key, u32 levels = kLevels) const {
    const Key distance = lesser<Key>(greater(key, frame.least) - frame.least, frame.width);
    u32 height = top_word(distance * frame.zoom);
#pragma unroll
    for (u32 level = 0; level < kLevels; ++level) {
      if (level < levels) height = tables.lines[level][cell_at(height)].at(height << kCellBits);
    }
    return height;
  }
};

}  // namespace cupyprims::detail
