// What every kernel for extremes shares: the layout of its input, and the way out for its results.
//
// Outputs are numbered in the input's memory order. An element's place counts along the reduced
// axes in logical order, so the lesser place wins a tie whatever the strides.
//
// Parameters: those of found.cuh; Count (holds any number or place), Index, kResultCount,
// kResults (a hex digit for each, an Output), kKeptRank, kReducedRank, kResultRank, kAlignedInput, kAlignedResults, kPartialBytes.
#pragma once

#include "common/arithmetic.cuh"
#include "common/axes.cuh"
#include "reduce/found.cuh"

namespace cupyprims::detail {

enum Output { kMin, kArgmin, kMax, kArgmax, kPtp };
enum ReducedMap { kBytes, kIndices };

// Mirrored in cupyprims/_reduce/problem.py.
struct Problem {
  i64 origin;  // bytes from the input's pointer to the first element of output zero
  u64 outputs, length;
  Divisor<u32> splits;  // blocks that share an output, and leave their parts to combine.cu
  Axes<Count, kKeptRank, 1> kept;
  Axes<Count, kReducedRank, 2> reduced;  // broadcast axes are left out, but count in `kIndices`
  Axes<Count, kResultRank, kResultCount> results;
  i64 result_origins[kResultCount];
};

using Partial = Found<Count>;
static_assert(sizeof(Partial) == kPartialBytes);

struct Extreme {
  Bits bits;
  i64 index;
};

struct Search {
  const Problem& problem;
  const u8* input;
  Partial* partials;  // [split][output]
  u8* results[4];     // the unused ones are null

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
    if (partials) {
      partials[split * problem.outputs + output] = found;
    } else {
      finish(output, found);
    }
  }
};

}  // namespace cupyprims::detail
