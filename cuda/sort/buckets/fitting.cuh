// Fits a curve to a sample: first its scale, and then one level at a time.
#pragma once

#include "sort/buckets/sample.cuh"

namespace cupyprims::detail {

constexpr int kCloseBits = 13;  // keys are close if they agree in so many bits of their range
constexpr int kReach = 5;       // the cells on either side that smooth a count

// Each thread compares two keys. If many pairs differ but are close, a linear scale is too coarse.
// A range that only a sentinel stretches is cut short, and otherwise the scale is logarithmic.
__device__ __forceinline__ void choose_scale(const Sample& sample, u32& varying_digits) {
  const Key a = sample.keys[__umulhi(scrambled(2 * threadIdx.x + 1), sample.size())];
  const Key b = sample.keys[__umulhi(scrambled(2 * threadIdx.x + 2), sample.size())];
  const Key lower = lesser(a, b), gap = greater(a, b) - lower - 1;  // all ones if they are equal

  Bounds<Key> range{0, 0};
  bool is_logarithmic = true;
#pragma unroll 1
  for (u32 attempt = 0; attempt < 2 && is_logarithmic; ++attempt) {
    Bounds<Key> own{kAllOnes<Key>, 0};
    Key varying_bits = 0;
#pragma unroll kLoads
    for (u32 i = threadIdx.x; i < sample.size(); i += kThreads) {
      const Key key = sample.keys[i];
      varying_bits |= key ^ sample.keys[0];
      if (attempt > 0 && (key == range.least || key == range.greatest)) continue;
      own = {lesser(own.least, key), greater(own.greatest, key)};
    }
    const bool varies = u8(warp_or(varying_bits) >> lane_id() % sizeof(Key) * kDigitBits);
    const u32 digits = __ballot_sync(kAllLanes, varies) % (1 << sizeof(Key));
    if (lane_id() == 0) atomicOr(&varying_digits, digits);

    own = sample.extremes(own);
    if (own.least > own.greatest) break;
    // The former ends get a margin, so that they do not share a height with the new ones.
    const Key margin =
        attempt > 0 ? ((own.greatest - own.least) >> sample.curve.cell_bits(0)) + 1 : 0;
    range = {own.least - (attempt > 0 ? lesser<Key>(margin, own.least - range.least) : 0),
             own.greatest + lesser<Key>(margin, range.greatest - own.greatest)};
    const bool are_close = gap < (range.greatest - range.least) >> kCloseBits;
    const u32 pairs = sample.sums((a != b) | are_close << 16).total;
    is_logarithmic = 8 * (pairs >> 16) > u16(pairs);
  }

  // The closest two keys show where the keys are densest.
  Key centre = 0;
  if (is_logarithmic) {
    const Key own = gap == sample.extremes({gap, gap}).least ? lower : kAllOnes<Key>;
    centre = lesser<Key>(sample.extremes({own, own}).least, kAllOnes<Key> - 2);
  }
  if (threadIdx.x > 0) return;
  const auto linear =
      LinearScale<Key>::around(range.least, range.greatest, sample.curve.cell_bits(0));
  *sample.curve.fit = {linear, {centre}, 0, 0, is_logarithmic};
}

// A cell that is given too little height overflows its buckets, while too much costs little. So it
// gets at least the mean of its neighbourhood, which covers bad luck and steep slopes alike. A far
// greater neighbour holds a cluster or a frequent value, and says nothing about this cell.
__device__ __forceinline__ u32 weight_of(u32 cell, const u32* counts, u32 cells) {
  const u32 count = counts[cell], beyond_chance = count - lesser(count, count / 8 + 2);
  u32 around = 0;
#pragma unroll
  for (int i = -kReach; i <= kReach; ++i) {
    if (cell + i < cells) around += lesser(counts[cell + i], 4 * count + 8);
  }
  return greater(around, (2 * kReach + 1) * beyond_chance);
}

// The cells must have been counted. Each gets height for its weight, and one unit more if it has
// any, so that no sampled cell is flat.
__device__ __forceinline__ void add_level(const Sample& sample, u32 level) {
  const u32 cells = sample.cells(level);
  Line* lines = sample.curve.lines(level);  // they hold the weights at first
  auto weights = sample.sums_of_cells(
      cells, [&](u32 cell) { return lines[cell].word = weight_of(cell, sample.counts, cells); });
  auto units = sample.sums_of_cells(cells, [&](u32 cell) { return lines[cell].word > 0; });

  const u64 scale = (u64(Line::kFullHeight - units.total) << 32) / weights.total;
  const auto height = [&] { return units.before + u32(weights.before * scale >> 32); };
  sample.for_own_cells(cells, [&](u32 cell) {
    const u32 start = height();
    weights.before += lines[cell].word;
    units.before += lines[cell].word > 0;
    lines[cell] = Line::from(cell, start, height() - start);
  });
  if (threadIdx.x == 0) sample.curve.fit->levels = level + 1;
}

}  // namespace cupyprims::detail
