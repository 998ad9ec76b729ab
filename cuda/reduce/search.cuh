// What every kernel for extremes shares: the layout of its input, and the way out for its results.
//
// Outputs are numbered in the input's memory order. An element's place counts along the reduced
// axes in logical order, so the lesser place wins a tie whatever the strides.
//
// Parameters: those of found.cuh; Count (holds any number or place), Index, kResultCount,
// kResults (a hex digit for each, an Output), kKeptRank, kReducedRank, kResultRank, kAlignedInput,
// kAlignedResults, kPartialBytes.
#pragma once

#include "common/arithmetic.cuh"
#include "common/axes.cuh"
#include "reduce/found.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

enum Output { kMin, kArgmin, kMax, kArgmax, kPtp };
enum ReducedMap { kBytes, kIndices };

// Mirrored in cupyprims/_reduce/problem.py.
struct Problem {
  i64 origin;  // bytes from the input's pointer to the first element of output zero
  u64 outputs, length;
  Divisor<u32> splits;      // blocks that share an output, and find a part of it each
  u64 last_block_combines;  // the parts; if not, combine.cu does
  Axes<Count, kKeptRank, 1> kept;
  Axes<Count, kReducedRank, 2> reduced;  // broadcast axes are left out, but count in `kIndices`
  Axes<Count, kResultRank, kResultCount> results;
  i64 result_origins[kResultCount];
};

using Partial = Found<Count>;
static_assert(sizeof(Partial) == kPartialBytes);

// Mirrored in cupyprims/_reduce/regimes/common.py.
struct Scratch {
  alignas(16) u32 arrivals;
  alignas(16) Partial parts[1];  // [split][output]
};

struct Extreme {
  Bits bits;
  i64 index;
};

struct Search {
  const Problem& problem;
  const u8* input;
  Scratch* scratch;  // null unless outputs are split
  u8* results[4];    // the unused ones are null

  __device__ __forceinline__ const u8* first_element(Count output) const {
    return input + problem.origin + problem.kept.offset(output);
  }

  // `skipped` says that the place holds a NaN, and that there is nothing else.
  __device__ __forceinline__ i64 index_of(Count place, bool skipped) const {
    return skipped ? -1 : problem.reduced.offset(place, kIndices);
  }

  __device__ __forceinline__ void store(Count output, const Extreme (&extremes)[kSides]) const {
    const Extreme &min = extremes[0], &max = extremes[kSides - 1];
#pragma unroll
    for (int i = 0; i < kResultCount; ++i) {
      u8* address = results[i] + problem.result_origins[i] + problem.results.offset(output, i);
      const auto wanted = Output(kResults >> 4 * i & 15);
      if (wanted == kMin) store_element<kAlignedResults>(address, min.bits);
      if (wanted == kMax) store_element<kAlignedResults>(address, max.bits);
      if (wanted == kArgmin) store_element<kAlignedResults>(address, Index(min.index));
      if (wanted == kArgmax) store_element<kAlignedResults>(address, Index(max.index));
      if (wanted == kPtp) {
        store_element<kAlignedResults>(address, subtract(Dtype(), max.bits, min.bits));
      }
    }
  }

  // A key does not tell the two zeros or the NaNs apart, so those are read again.
  __device__ __forceinline__ void finish(Count output, const Partial& found) const {
    Extreme extremes[kSides];
#pragma unroll
    for (int i = 0; i < kSides; ++i) {
      const Key key = found.sides[i].key();
      const Count place = found.sides[i].place();
      extremes[i].index = index_of(place, kNans == Nans::kLast && Order::is_nan(key));
      extremes[i].bits = Order::can_decode(key)
                             ? Order::decode(key, side_of(i))
                             : load_element<Bits, kAlignedInput>(
                                   first_element(output) + problem.reduced.offset(place, kBytes));
    }
    store(output, extremes);
  }

  __device__ __forceinline__ void hand_in(Count output, u32 split, const Partial& found) const {
    if (scratch) {
      (scratch->parts + split * problem.outputs)[output] = found;
    } else {
      finish(output, found);
    }
  }

  // One member's share of an output's parts.
  __device__ __forceinline__ Partial best_part(Count output, Team team) const {
    constexpr int kAtOnce = sizeof(Partial) <= 16 ? 8 : 2;
    const u32 splits = problem.splits.value;
    auto best = Partial::nothing();
    for (u32 first = team.member(); first < splits; first += kAtOnce * team.size()) {
      Partial parts[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const u32 split = lesser(first + i * team.size(), splits - 1);  // may repeat
        parts[i] = (scratch->parts + split * problem.outputs)[output];
      }
#pragma unroll
      for (const Partial& part : parts) best.consider(part);
    }
    return best;
  }

  // The whole block calls it, after handing in all that it found.
  __device__ __forceinline__ void combine_if_last() const {
    if (!problem.last_block_combines || !arrives_last(&scratch->arrivals)) return;
    const u32 outputs = problem.outputs;
    Team team{0, 0};
    while (team.size() < kLanes && team.teams_in_block() >= 2 * outputs) ++team.high;
    for (u32 round = 0; round < outputs; round += team.teams_in_block()) {
      const u32 output = round + team.slot();
      const auto best = team.fold_in_warp(best_part(lesser(output, outputs - 1), team));
      if (output < outputs && team.member() == 0) finish(output, best);
    }
  }
};

}  // namespace cupyprims::detail
