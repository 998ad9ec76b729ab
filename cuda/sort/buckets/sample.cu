// Fits each row's curve to a sample of its keys, chooses its pivots, and estimates the cost.
//
// Several blocks gather a long row's sample, and the last of them does the rest. It fits one level
// at a time, and counts the sample again by its new heights. A cell that is still crowded then
// holds either a frequent value, which becomes a pivot, or a cluster, which takes another level.
//
// Parameters: those of job.cuh; kThreads.
#include "sort/buckets/fitting.cuh"
#include "sort/buckets/pivots.cuh"

namespace cupyprims::detail {

// The sample takes one key from each stretch of the row, so it follows a trend exactly. The key's
// position in the stretch differs from call to call, so no input can be made to fool it. Each
// sixteenth of the sample covers the whole row.
__device__ __forceinline__ void gather(const Key* keys, Key* sample, const BucketJob& job,
                                       const SampleJob& own, u32 part) {
  const u32 seed = scrambled(u32(clock64()) & u32(own.seed_mask));
  const u32 step = u32(own.blocks_in_row.value) * kThreads;
#pragma unroll 4
  for (u32 number = part * kThreads + threadIdx.x; number < job.samples; number += step) {
    const auto [sixteenth, rest] = own.sixteenth.divide(number);
    const u64 place = u64(16 * rest + sixteenth) << 16 | scrambled(number + seed) >> 16;
    sample[number] = job.key_of(__ldg(keys + (place * own.stretch >> 32)));
  }
}

// Every key costs the first partition, and more for each step beyond those of a plain curve. Pivots
// cost nothing later.
__device__ __forceinline__ u32 cost_of(const Sample& sample, u32 steps, u32 pivots, bool repeats) {
  const SampleJob& own = sample.own;
  const u32 later_cost = u32(own.later_cost + repeats * own.repeat_cost);
  return u32(own.first_cost + steps * own.step_cost) +
         later_cost * (sample.checked() - pivots) / sample.checked();
}

__device__ __forceinline__ void fit_curve(const Sample& sample, BucketState& state) {
  choose_scale(sample, state.varying_digits);
  Fit<Key>& fit = *sample.curve.fit;
  bool is_crowded = false, has_twins = false;
#pragma unroll 1
  for (u32 levels = 0;; add_level(sample, levels++)) {
    __syncthreads();
    const bool is_checked = levels >= greater<u32>(sample.own.least_levels, 2 * fit.is_logarithmic);
    sample.count_cells(is_checked ? sample.checked() : sample.size());
    if (!is_checked) continue;
    is_crowded = sample.overflows([&](u32 cell) { return sample.counts[cell]; });
    if (!is_crowded) break;
    elect_candidates(sample, has_twins = zeros_are_twins(sample.curve));
    if (levels == sample.job.curve.most_levels) break;
    if (!sample.overflows([&](u32 cell) { return sample.counts[cell] - sample.matches[cell]; }))
      break;
  }

  const u32 pivots = is_crowded ? choose_pivots(sample, has_twins, state) : 0;
  const bool repeats = sample.own.repeat_cost > 0 && other_keys_repeat(sample, pivots > 0);
  if (threadIdx.x == 0) {
    const u32 steps = fit.levels - kUsualLevels + fit.is_logarithmic + (pivots > 0);
    fit.is_plain = steps == 0;
    atomicAdd(&state.cost, u64(cost_of(sample, steps, pivots, repeats)));
  }
  __syncthreads();
}

extern "C" __global__ void __launch_bounds__(kThreads, 1024 / kThreads)
    sample(const BucketMemory memory, const BucketJob job, const SampleJob own) {
  extern __shared__ uint4 dynamic_shared[];
  __shared__ Sample::Shared shared;
  if (memory.control->strategy != Strategy::kDigits) return;
  const auto [row, part] = own.blocks_in_row.divide(blockIdx.x);
  const RowTables tables(memory, job, row);

  Key* keys = memory.spare_keys + row * job.samples;
  gather(static_cast<const Key*>(memory.input.keys) + row * job.length, keys, job, own, part);
  if (!arrives_last(&tables.state().sample_arrivals, u32(own.blocks_in_row.value))) return;

  const KeyCurve curve{reinterpret_cast<Fit<Key>*>(dynamic_shared), job.curve};
  fit_curve({job, own, keys, shared, curve}, *memory.state);
  tables.curve().copy<kThreads>(curve);
}

}  // namespace cupyprims::detail
