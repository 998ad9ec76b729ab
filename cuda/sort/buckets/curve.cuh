// Gives each key of a row its bucket. A greater key never gets an earlier one, whatever the tables
// hold, so a poor fit costs time and never order.
//
// The curve is an estimate of the keys' quantiles. Its first level cuts the range of the keys into
// equal cells, and is a straight line across each. Every further level does the same to the heights
// of the one before, and so cuts finely where that one found many keys.
//
// No curve can spread equal keys. So each frequent value is a pivot: its keys belong to no bucket,
// and it parts the buckets below it from those above.
#pragma once

#include "common/collectives.cuh"

namespace cupyprims::detail {

// The line across a cell. The low half of the word is how far it rises over one cell. The high half
// is its height if it were extended back to cell zero, which may wrap around.
struct Line {
  static constexpr u32 kFullHeight = 0xffff;

  u32 word;

  static __device__ __forceinline__ Line from(u32 cell, u32 height, u32 rise) {
    return {(height - cell * rise) << 16 | rise};
  }

  // `x` has the cell's number in its top 16 bits, and then a fraction. Leaving the rise in the word
  // adds one step, and so the line still ends no higher than the next begins.
  __device__ __forceinline__ u32 at(u32 x) const { return word + x * (word & 0xffff); }

  __device__ __forceinline__ u64 at(u64 x) const {
    return (u64(word & 0xffff0000) << 32) + x * (word & 0xffff);
  }
};

// Stretches a range of keys over all the bits of a key. A key outside it counts as the nearer end.
template <class Key>
struct LinearScale {
  Key least, width;
  Key zoom;  // a power of two; multiplying uses the idler of the two integer pipelines

  // Cells start at round numbers, because the density of floats jumps at each power of two.
  static __device__ __forceinline__ LinearScale around(Key least, Key greatest, u32 cell_bits) {
    const u32 bits = 8 * sizeof(Key) - leading_zeros(Key(greatest - least));
    const u32 rounded_bits = greater(bits + 1, cell_bits) - cell_bits;
    least = least >> rounded_bits << rounded_bits;
    return {least, greatest - least, Key(1) << leading_zeros(Key(greatest - least) | 1)};
  }

  __device__ __forceinline__ Key operator()(Key key) const {
    return lesser<Key>(greater(key, least) - least, width) * zoom;
  }
};

// Writes a key's distance from the centre as a float is written: a sign, an exponent and the
// leading bits. That opens up a power law, or a cluster of any width, however far the outliers are.
// Below the centre distances start at two, so that no two keys beside it get adjacent heights.
template <class Key>
struct LogarithmicScale {
  static constexpr u32 kBits = 8 * sizeof(Key), kExponentBits = bits_to_cover(kBits);

  Key centre;  // at least two below the greatest key, so that no distance overflows

  __device__ __forceinline__ Key operator()(Key key) const {
    const bool is_above = key > centre;
    const Key above = key - centre, below = 2 - above, distance = is_above ? above : below;
    const u32 zeros = leading_zeros(distance);
    // The distance's leading one is added to the exponent.
    const Key exponent = Key(2 * kBits - 2 - zeros) << (kBits - 1 - kExponentBits);
    const Key height = exponent + (Key(distance << zeros) >> kExponentBits);
    return is_above ? height : 0 - height;
  }
};

// The sizes of a curve's tables, and where they lie in bytes from its `Fit`.
struct CurveShape {
  u64 first_cell_bits, cell_bits;  // of the first level, and of the others
  u64 most_levels, most_pivots;
  u64 buckets;  // the height is cut into so many, and each pivot then splits one
  u64 pivots_before_offset, lines_offset, bytes;

  // The classes below this are buckets.
  __device__ __forceinline__ u32 first_pivot() const { return u32(buckets) + u32(most_pivots); }
};

// What the sample decided. The pivots follow it in memory, and then the other tables.
template <class Key>
struct alignas(16) Fit {
  LinearScale<Key> linear;
  LogarithmicScale<Key> logarithmic;
  u32 levels, pivots;
  bool is_logarithmic;
  bool has_twins;  // the two zeros of a float are pivots in one cell
  bool is_plain;   // it is linear, with the usual number of levels and no pivots
};

// A view of one curve's memory. With `kPlain` the methods have no branches, and the curve must be
// plain.
template <class Key, int kUsualLevels>
struct Curve {
  Fit<Key>* fit;
  const CurveShape& shape;

  // They are in order. If there are any, the last is the greatest key, which ends every search.
  __device__ __forceinline__ Key* pivots() const { return table<Key>(sizeof(*fit)); }

  // For each cell of the curve's height, how many pivots lie in earlier ones. A cell has one pivot
  // at most, or twins.
  __device__ __forceinline__ u16* pivots_before() const {
    return table<u16>(u32(shape.pivots_before_offset));
  }

  __device__ __forceinline__ u32 cell_bits(u32 level) const {
    return u32(level ? shape.cell_bits : shape.first_cell_bits);
  }

  // The first level's table may be the largest, and comes last.
  __device__ __forceinline__ Line* lines(u32 level) const {
    return table<Line>(u32(shape.lines_offset)) - (level << cell_bits(1));
  }

  // The whole block calls it, and a barrier must follow.
  template <int kThreads>
  __device__ __forceinline__ void copy(const Curve& source) const {
    for (u32 i = threadIdx.x; i < u32(shape.bytes) / 16; i += kThreads) {
      table<uint4>(0)[i] = source.table<uint4>(0)[i];
    }
  }

  // It takes a batch of keys, so that their lookups are in flight together.
  template <bool kPlain, int kCount>
  __device__ __forceinline__ void find_heights(const Fit<Key>& fit, const Key (&keys)[kCount],
                                               u32 (&heights)[kCount]) const {
    Key wide_heights[kCount];
    const auto start_from = [&](auto scale) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) wide_heights[i] = scale(keys[i]);
    };
    if (!kPlain && fit.is_logarithmic) {
      start_from(fit.logarithmic);
    } else {
      start_from(fit.linear);
    }

    // The last level of a wide key takes only the top word, as no later one needs the low bits.
    constexpr bool kNarrows = sizeof(Key) > 4;
    const u32 levels = kPlain ? kUsualLevels : fit.levels;
#pragma unroll(kPlain ? kUsualLevels : 1)
    for (u32 level = 0; level + kNarrows < levels; ++level) climb(level, wide_heights);
#pragma unroll
    for (int i = 0; i < kCount; ++i) heights[i] = top_word(wide_heights[i]);
    if (kNarrows && levels > 0) climb(levels - 1, heights);
  }

  __device__ __forceinline__ u32 height_of(Key key) const {
    u32 height[1];
    find_heights<false>(*fit, {key}, height);
    return height[0];
  }

  // This leaves out the buckets that pivots add.
  __device__ __forceinline__ u32 bucket_at(u32 height) const {
    return __umulhi(height, u32(shape.buckets));
  }

  // A key's class is the number of its bucket, or `first_pivot` plus the number of its pivot. Calls
  // `visit(i, class of key_at(i))` for a thread's items, up to about the first that is not needed.
  template <bool kPlain, int kItems, class KeyAt, class IsNeeded, class Visit>
  __device__ __forceinline__ void classify(KeyAt key_at, IsNeeded is_needed, Visit visit) const {
    // Keys go in batches, because an atomic in `visit` holds back every lookup behind it. A curve
    // that is not plain takes larger ones, as each batch pays once for its branches.
    constexpr int kBatches = (kItems - 1) / (kPlain ? 4 : 36 / sizeof(Key)) + 1;
    constexpr int kCount = (kItems - 1) / kBatches + 1;
    const Fit<Key> own = *fit;
#pragma unroll
    for (int first = 0; first < kItems; first += kCount) {
      if (!is_needed(first)) break;
      Key keys[kCount] = {};
      u32 classes[kCount];
#pragma unroll
      for (int i = 0; i < kCount && first + i < kItems; ++i) keys[i] = key_at(first + i);
      classify_batch<kPlain>(kPlain ? own : *fit, keys, classes);
#pragma unroll
      for (int i = 0; i < kCount && first + i < kItems; ++i) visit(first + i, classes[i]);
    }
  }

 private:
  template <class T>
  __device__ __forceinline__ T* table(u32 offset) const {
    return reinterpret_cast<T*>(reinterpret_cast<u8*>(fit) + offset);
  }

  template <bool kPlain, int kCount>
  __device__ __forceinline__ void classify_batch(const Fit<Key>& fit, const Key (&keys)[kCount],
                                                 u32 (&classes)[kCount]) const {
    u32 heights[kCount], before[kCount];
    find_heights<kPlain>(fit, keys, heights);
#pragma unroll
    for (int i = 0; i < kCount; ++i) classes[i] = bucket_at(heights[i]);
    if (!kPlain && fit.pivots > 0) {
      const u32 first_pivot = shape.first_pivot();
#pragma unroll
      for (int i = 0; i < kCount; ++i)
        before[i] = pivots_before()[heights[i] >> (32 - cell_bits(1))];
      if (fit.has_twins) {
#pragma unroll
        for (int i = 0; i < kCount; ++i) before[i] += keys[i] > pivots()[before[i]];
      }
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const Key pivot = pivots()[before[i]];
        const u32 bucket = classes[i] + (keys[i] > pivot);
        classes[i] = before[i] + (keys[i] == pivot ? first_pivot : bucket);
      }
    }
  }

  template <class Height, int kCount>
  __device__ __forceinline__ void climb(u32 level, Height (&heights)[kCount]) const {
    const Line* own = shared_base(lines(level));
    const u32 shift = 16 - cell_bits(level);
#pragma unroll
    for (Height& height : heights)
      height = own[top_word(height >> shift) >> 16].at(height >> shift);
  }
};

}  // namespace cupyprims::detail
