// Finds the values that are frequent in a sample, once its cells are counted.
#pragma once

#include "sort/buckets/sample.cuh"

namespace cupyprims::detail {

constexpr u32 kVoters = 16;     // in each cell; more would queue at its atomics
constexpr u32 kManyEquals = 8;  // records whose keys repeat so often are slow to finish

// The two zeros of a float are adjacent keys, and so usually share a cell. They are then twins: one
// candidate, which becomes two pivots.
__device__ __forceinline__ bool zeros_are_twins(const KeyCurve& curve) {
  if (!Map::kIsFloat || kMergesTies) return false;
  u32 heights[2];
  curve.find_heights<false>(*curve.fit, {Key(Map::kSecondZero - 1), Map::kSecondZero}, heights);
  return (heights[0] ^ heights[1]) >> (32 - curve.cell_bits(1)) == 0;
}

// Finds a value that repeats in each cell, most likely the commonest, and counts its matches. A few
// of the cell's keys vote, and one that equals the voter before it becomes the candidate.
__device__ __forceinline__ void elect_candidates(const Sample& sample, bool has_twins) {
  const auto joined = [&](Key key) { return key + (has_twins && key == Map::kSecondZero - 1); };
  u32* const last_voters = sample.matches;
  sample.for_own_cells(sample.cells(),
                       [&](u32 cell) { last_voters[cell] = sample.candidates[cell] = 0; });
  __syncthreads();
  sample.for_each_key(sample.checked() / 2, [&](u32 number, Key key, u32 cell) {
    if (__umulhi(scrambled(number), sample.counts[cell]) >= 2 * kVoters) return;
    const u32 previous = atomicExch(&last_voters[cell], number + 1);
    if (previous && joined(sample.keys[previous - 1]) == joined(key)) {
      atomicExch(&sample.candidates[cell], joined(key));
    }
  });
  sample.clear(sample.matches, sample.cells());
  sample.for_each_key(sample.checked(), [&](u32, Key key, u32 cell) {
    if (joined(key) == sample.candidates[cell]) atomicAdd(&sample.matches[cell], 1u);
  });
}

// Takes the commonest candidates, as many as there is room for, and returns their matches. Pivots
// slow the search for every key, so it takes none unless one is giant or they spare many keys.
__device__ __forceinline__ u32 choose_pivots(const Sample& sample, bool has_twins,
                                             BucketState& state) {
  const KeyCurve& curve = sample.curve;
  const u32 cells = sample.cells(), room = u32(curve.shape.most_pivots);
  u32 least_count = u32(sample.own.least_pivot_count);
  const auto taken = [&](u32 cell) {
    return sample.matches[cell] >= least_count ? sample.matches[cell] : 0;
  };
  const auto pivots_in = [&](u32 cell) -> u32 {
    const Key candidate = sample.candidates[cell];
    if (!taken(cell) || candidate == kAllOnes<Key>) return 0;  // the greatest key is always a pivot
    return 1 + (has_twins && candidate == Map::kSecondZero);
  };
  auto numbers = sample.sums_of_cells(cells, pivots_in);
  while (numbers.total > 0 && numbers.total >= room) {
    least_count += least_count / 8 + 1;
    numbers = sample.sums_of_cells(cells, pivots_in);
  }
  u32 spared = sample.sums_of_cells(cells, taken).total;
  const auto is_giant = [&](u32 cell) { return taken(cell) > sample.own.giant_count; };
  const bool are_needed =
      sample.sums_of_cells(cells, is_giant).total || spared > sample.checked() / 3;
  if (!are_needed || room == 0) least_count = kAllOnes<u32>, spared = 0;

  u32 number = numbers.before;
  sample.for_own_cells(cells, [&](u32 cell) {
    curve.pivots_before()[cell] = u16(number);
    const u32 pivots = pivots_in(cell), count = sample.counts[cell];
    for (u32 i = pivots; i > 0; --i) curve.pivots()[number++] = sample.candidates[cell] + 1 - i;
    if (pivots == 2) curve.fit->has_twins = true;
    if (count - sample.matches[cell] > 2 * sample.own.giant_count ||
        count - taken(cell) > sample.own.refused_count) {
      store_relaxed(&state.sample_refuses, 1u);
    }
  });
  if (threadIdx.x == 0 && spared > 0) {
    curve.pivots()[numbers.total] = kAllOnes<Key>;
    curve.fit->pivots = numbers.total + 1;
    store_relaxed(&state.has_pivots, 1u);
  }
  return spared;
}

// Whether the average key, pivots aside, has many equals. Equal keys take the same entry of a hash
// table, so each sampled key is in effect compared with one earlier key for each entry.
__device__ __forceinline__ bool other_keys_repeat(const Sample& sample, bool has_pivots) {
  __syncthreads();
  const u32 entries = sample.cells();
  sample.clear(sample.counts, entries);
  u32 pairs = 0;
  sample.for_each_key(sample.checked(), [&](u32 number, Key key, u32 cell) {
    if (has_pivots && key == sample.candidates[cell]) return;
    const u32 previous =
        atomicExch(&sample.counts[__umulhi(scrambled(u32(key)), entries)], number + 1);
    pairs += previous && sample.keys[previous - 1] == key;
  });
  pairs = sample.sums(pairs).total;
  return pairs > 2 &&
         (pairs - 2) * sample.job.length > u64(kManyEquals) * entries * sample.checked();
}

}  // namespace cupyprims::detail
