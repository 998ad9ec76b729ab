// Fits each row's curve to a sample of its keys, and chooses its pivots.
//
// Several blocks gather a long row's sample, and the last of them does the rest. It fits one level
// at a time, and counts the sample again by its new heights. A cell that is still crowded then
// holds either a frequent value, which becomes a pivot, or a cluster, which takes another level.
//
// Parameters: those of job.cuh; kThreads.
#include "common/group.cuh"
#include "common/scramble.cuh"
#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

struct SampleJob {
  Divisor<u32> blocks_in_row;
  u64 spacing;
  u64 seed_mask;  // zero takes the same sample every time
  u64 least_levels;
  u64 crowded_count;  // more sampled keys in one cell are not down to chance
  u64 giant_count;    // more in one bucket would keep a block busy for too long
  u64 least_pivot_count;
  u64 first_cost, later_cost, step_cost, repeat_cost;  // see `conclude`
};

constexpr int kReach = 5;    // the cells on either side that smooth a count
constexpr int kVoters = 16;  // in each cell; more would queue at its atomics
constexpr int kCloseBits = 13;  // keys are close if they agree in so many bits of their range
constexpr u32 kManyEquals = 8;  // with so many, records are slow to finish
constexpr int kLoads = 8;    // in flight together

struct Sampler {
  struct Shared {
    Bounds<Key> extremes[kThreads / kLanes];
    u32 warp_sums[kThreads / kLanes];
    u32 varying_digits;
  };

  const BucketJob& job;
  const SampleJob& own;
  const Key* sample;
  Shared& shared;
  const KeyCurve curve;

  // Each has an entry for each cell.
  Key* const candidates = reinterpret_cast<Key*>(curve.fit) + job.curve.bytes / sizeof(Key);
  u32* const matches = reinterpret_cast<u32*>(candidates + cells());
  u32* const counts = matches + cells();

  __device__ __forceinline__ u32 cells(u32 level = 1) const { return 1 << curve.cell_bits(level); }
  __device__ __forceinline__ u32 samples() const { return u32(job.samples); }

  __device__ __forceinline__ void run(BucketState& state) const {
    choose_scale(state);
    count_cells();
    bool is_crowded = false;
    for (u32 levels = 1; levels <= job.curve.most_levels; ++levels) {
      add_level(levels - 1);
      count_cells();
      if (levels < own.least_levels + curve.fit->is_logarithmic * (own.least_levels == 1)) continue;
      is_crowded = overflows([&](u32 cell) { return counts[cell]; });
      if (!is_crowded) break;
      elect_candidates();
      if (!overflows([&](u32 cell) { return counts[cell] - matches[cell]; })) break;
    }
    const u32 sampled_pivots = is_crowded ? choose_pivots(state) : 0;
    const bool repeats = own.repeat_cost > 0 && other_keys_repeat(sampled_pivots > 0);
    if (threadIdx.x == 0) conclude(state, sampled_pivots, repeats);
    __syncthreads();
  }

  // Every key costs the first partition, and more for each step beyond those of a plain curve.
  // Pivots cost nothing later.
  __device__ __forceinline__ void conclude(BucketState& state, u32 sampled_pivots, bool repeats) const {
    Fit<Key>& fit = *curve.fit;
    const u32 steps = fit.levels - kUsualLevels + fit.is_logarithmic + (fit.pivots > 0);
    fit.is_plain = steps == 0;
    const u32 later_cost = u32(own.later_cost + repeats * own.repeat_cost) * (samples() - sampled_pivots) / samples();
    atomicAdd(&state.cost, own.first_cost + steps * own.step_cost + later_cost);
  }

  __device__ __forceinline__ auto sums(u32 value) const {
    __syncthreads();
    return Group<kThreads>{threadIdx.x}.exclusive_sum(value, shared.warp_sums);
  }

  __device__ __forceinline__ Bounds<Key> extremes(Bounds<Key> own) const {
    __syncthreads();
    return Group<kThreads>{threadIdx.x}.extremes(own, shared.extremes);
  }

  __device__ __forceinline__ Key least_of(Key key) const { return extremes({key, key}).least; }

  // Calls `visit(cell)` for a run of adjacent cells in each thread.
  template <class Visit>
  __device__ __forceinline__ void for_own_cells(u32 cells, Visit visit) const {
    const u32 run = (cells + kThreads - 1) / kThreads, first = threadIdx.x * run;
    for (u32 cell = first; cell < lesser(first + run, cells); ++cell) visit(cell);
  }

  template <class Value>
  __device__ __forceinline__ auto sums_of_cells(u32 cells, Value value) const {
    u32 sum = 0;
    for_own_cells(cells, [&](u32 cell) { sum += value(cell); });
    return sums(sum);
  }

  // Calls `visit(number, key, cell)`, with the cell of the key's height on the curve so far.
  template <class Visit>
  __device__ __forceinline__ void for_each_sample(Visit visit) const {
    const u32 shift = 32 - curve.cell_bits(curve.fit->levels);
    for (u32 first = threadIdx.x; first < samples(); first += kLoads * kThreads) {
      Key keys[kLoads];
      u32 heights[kLoads];
#pragma unroll
      for (int i = 0; i < kLoads; ++i) keys[i] = sample[lesser(first + i * kThreads, samples() - 1)];
      curve.find_heights<false>(*curve.fit, keys, heights);
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        const u32 number = first + i * kThreads;
        if (number < samples()) visit(number, keys[i], heights[i] >> shift);
      }
    }
    __syncthreads();
  }

  __device__ __forceinline__ void choose_scale(BucketState& state) const {
    if (threadIdx.x == 0) shared.varying_digits = 0;
    Key least = kAllOnes<Key>, greatest = 0, varying_bits = 0;
#pragma unroll kLoads
    for (u32 i = threadIdx.x; i < samples(); i += kThreads) {
      least = lesser(least, sample[i]);
      greatest = greater(greatest, sample[i]);
      varying_bits |= sample[i] ^ sample[0];
    }
    const auto range = extremes({least, greatest});
    const auto linear = LinearScale<Key>::around(range.least, range.greatest, curve.cell_bits(0));
    varying_bits = warp_or(varying_bits);
    if (lane_id() < sizeof(Key) && u8(varying_bits >> lane_id() * kDigitBits)) {
      atomicOr(&shared.varying_digits, 1u << lane_id());
    }

    // Each thread compares two keys. If many differ but are close, the scale must be
    // logarithmic, and the closest two show where the keys are densest.
    const Key a = sample[__umulhi(scrambled(2 * threadIdx.x + 1), samples())];
    const Key b = sample[__umulhi(scrambled(2 * threadIdx.x + 2), samples())];
    const Key lower = lesser(a, b), gap = greater(a, b) - lower - 1;  // all ones if they are equal
    const bool are_close = gap < linear.width >> kCloseBits;
    const u32 pairs = sums((a != b) | are_close << 16).total;
    const bool is_logarithmic = 8 * (pairs >> 16) > u16(pairs);
    const Key centre = is_logarithmic ? least_of(gap == least_of(gap) ? lower : kAllOnes<Key>) : 0;
    if (threadIdx.x == 0) {
      *curve.fit = {linear, {lesser(centre, Key(kAllOnes<Key> - 2))}, 0, 0, is_logarithmic};
      atomicOr(&state.varying_digits, shared.varying_digits);
    }
  }

  __device__ __forceinline__ void count_cells() const {
    __syncthreads();
    const BlockHistogram<kThreads> histogram(counts, cells(curve.fit->levels));
    for_each_sample([&](u32, Key, u32 cell) { atomicAdd(&counts[cell], 1u); });
  }

  // A cell that is given too little height overflows its buckets, while too much costs little. So
  // it gets at least the mean of its neighbourhood, which covers bad luck and steep slopes alike. A
  // far greater neighbour holds a cluster or a frequent value, and says nothing about this cell.
  __device__ __forceinline__ u32 weight(u32 cell, u32 cells) const {
    const u32 count = counts[cell];
    u32 around = 0;
#pragma unroll
    for (int i = -kReach; i <= kReach; ++i) {
      if (cell + i < cells) around += lesser(counts[cell + i], 4 * count + 8);
    }
    const u32 beyond_chance = count - lesser(count, count / 8 + 2);
    return greater(around, (2 * kReach + 1) * beyond_chance);
  }

  __device__ __forceinline__ void add_level(u32 level) const {
    const u32 cells = this->cells(level);
    Line* lines = curve.lines(level);
    const auto weigh = [&](u32 cell) { return lines[cell].word = weight(cell, cells); };
    const u32 weights = sums_of_cells(cells, weigh).total;
    const u32 filled = sums_of_cells(cells, [&](u32 cell) { return lines[cell].word > 0; }).total;

    // Rounding up leaves no sampled cell flat, and takes at most one unit for each.
    const u64 scale = (u64(Line::kFullHeight - filled) << 32) / weights;
    const auto rise = [&](u32 cell) { return u32((lines[cell].word * scale + kAllOnes<u32>) >> 32); };
    u32 height = sums_of_cells(cells, rise).before;
    for_own_cells(cells, [&](u32 cell) {
      const u32 own_rise = rise(cell);
      lines[cell] = Line::from(cell, height, own_rise);
      height += own_rise;
    });
    if (threadIdx.x == 0) curve.fit->levels = level + 1;
  }

  // Whether one cell is giant, or enough keys lie in crowded ones to be worth a remedy.
  template <class Count>
  __device__ __forceinline__ bool overflows(Count count) const {
    const u32 limit = u32(own.crowded_count), tolerated = samples() / 32;
    const auto excess = [&](u32 cell) {
      return count(cell) > own.giant_count ? tolerated + 1 : greater(count(cell), limit) - limit;
    };
    return sums_of_cells(cells(), excess).total > tolerated;
  }

  // The two zeros of a float are adjacent keys, which no curve parts. They stand for election as one.
  __device__ __forceinline__ bool zeros_share_a_cell() const {
    if (!Map::kIsFloat || kMergesTies) return false;
    const u32 heights = curve.height_of(Map::kSecondZero - 1) ^ curve.height_of(Map::kSecondZero);
    return heights >> (32 - curve.cell_bits(1)) == 0;
  }

  // Finds a value that repeats in each cell, most likely the commonest, and counts its `matches`.
  // A few of the cell's keys vote, and one that equals the voter before it becomes the candidate.
  __device__ __forceinline__ void elect_candidates() const {
    const bool joins_zeros = zeros_share_a_cell();
    const auto joined = [&](Key key) { return key + (joins_zeros && key == Map::kSecondZero - 1); };
    u32* const last_voters = matches;
    for_own_cells(cells(), [&](u32 cell) { last_voters[cell] = candidates[cell] = 0; });
    __syncthreads();
    for_each_sample([&](u32 number, Key key, u32 cell) {
      if (__umulhi(scrambled(number), counts[cell]) >= kVoters) return;
      const u32 previous = atomicExch(&last_voters[cell], number + 1);
      if (previous && joined(sample[previous - 1]) == joined(key)) {
        atomicExch(&candidates[cell], joined(key));
      }
    });
    const BlockHistogram<kThreads> histogram(matches, cells());
    for_each_sample([&](u32, Key key, u32 cell) {
      if (joined(key) == candidates[cell]) atomicAdd(&matches[cell], 1u);
    });
  }

  // Whether the average key, pivots aside, has many equals. Each sampled key meets one earlier one
  // for each counter, in effect, as only an equal key is sure to take the same counter.
  __device__ __forceinline__ bool other_keys_repeat(bool has_pivots) const {
    __syncthreads();
    const BlockHistogram<kThreads> histogram(counts, cells());
    u32 pairs = 0;
    for_each_sample([&](u32 number, Key key, u32 cell) {
      if (has_pivots && key == candidates[cell]) return;
      const u32 previous = atomicExch(&counts[__umulhi(scrambled(u32(key)), cells())], number + 1);
      pairs += previous && sample[previous - 1] == key;
    });
    return sums(pairs).total * own.spacing > kManyEquals * cells() + 2 * own.spacing;
  }

  // Takes the commonest candidates, as many as there is room for, and returns their matches. Pivots
  // slow the search for every key, so it takes none unless one is giant or they spare many keys.
  __device__ __forceinline__ u32 choose_pivots(BucketState& state) const {
    const bool joins_zeros = zeros_share_a_cell();
    u32 least_count = u32(own.least_pivot_count);
    const auto taken = [&](u32 cell) { return matches[cell] >= least_count ? matches[cell] : 0; };
    const auto pivots_in = [&](u32 cell) -> u32 {
      if (!taken(cell) || candidates[cell] == kAllOnes<Key>) return 0;  // that comes last anyway
      return 1 + (joins_zeros && candidates[cell] == Map::kSecondZero);
    };
    auto numbers = sums_of_cells(cells(), pivots_in);
    while (numbers.total > 0 && numbers.total >= job.curve.most_pivots) {
      least_count += least_count / 8 + 1;
      numbers = sums_of_cells(cells(), pivots_in);
    }
    u32 spared = sums_of_cells(cells(), taken).total;
    const auto is_giant = [&](u32 cell) { return taken(cell) > own.giant_count; };
    const bool are_needed = sums_of_cells(cells(), is_giant).total > 0 || spared > samples() / 3;
    if (!are_needed || job.curve.most_pivots == 0) least_count = kAllOnes<u32>, spared = 0;

    u32 number = numbers.before;
    for_own_cells(cells(), [&](u32 cell) {
      curve.pivots_before()[cell] = u16(number);
      for (u32 i = pivots_in(cell); i > 0; --i) curve.pivots()[number++] = candidates[cell] + 1 - i;
      if (pivots_in(cell) == 2) curve.fit->has_twins = true;
      // Even with bad luck in the sample, a bucket would be too large.
      if ((counts[cell] - taken(cell)) * own.spacing > 2 * job.largest_bucket &&
          counts[cell] > own.giant_count) {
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
};

// The sample takes one key from each stretch of the row, so it follows a trend exactly. The key's
// position in the stretch differs from call to call, so no input can be made to fool it.
__device__ __forceinline__ void gather(const Key* keys, Key* sample, const BucketJob& job,
                                       const SampleJob& own, u32 part) {
  const u32 seed = scrambled(u32(clock64()) & u32(own.seed_mask)), spacing = u32(own.spacing);
  const u32 step = u32(own.blocks_in_row.value) * kThreads;
  for (u32 first = part * kThreads + threadIdx.x; first < job.samples; first += kLoads * step) {
    Key bits[kLoads] = {};
#pragma unroll
    for (u32 i = 0, number = first; i < kLoads; ++i, number += step) {
      const u32 position = number * spacing + __umulhi(scrambled(number + seed), spacing);
      if (number < job.samples) bits[i] = keys[position];
    }
#pragma unroll
    for (u32 i = 0, number = first; i < kLoads; ++i, number += step) {
      if (number < job.samples) sample[number] = job.key_of(bits[i]);
    }
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, 1024 / kThreads)
    sample(const BucketMemory memory, const BucketJob job, const SampleJob own) {
  extern __shared__ uint4 dynamic_shared[];
  __shared__ Sampler::Shared shared;
  if (memory.control->strategy != Strategy::kDigits) return;
  const auto [row, part] = own.blocks_in_row.divide(blockIdx.x);
  const RowTables tables(memory, job, row);

  Key* sample = memory.spare_keys + row * job.samples;
  gather(static_cast<const Key*>(memory.input.keys) + row * job.length, sample, job, own, part);
  if (!arrives_last(&tables.state().sample_arrivals, u32(own.blocks_in_row.value))) return;

  const KeyCurve curve{reinterpret_cast<Fit<Key>*>(dynamic_shared), job.curve};
  Sampler{job, own, sample, shared, curve}.run(*memory.state);
  tables.curve().copy<kThreads>(curve);
}

}  // namespace cupyprims::detail
