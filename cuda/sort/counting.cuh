// What the two kernels of the counting sort share.
//
// Parameters: Dtype (of one or two bytes) and Offset (holds the length).
#pragma once

#include "block/histogram.cuh"
#include "common/keys.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;

constexpr u32 kValues = 1 << Map::kBits;

struct Memory {
  const Key* input;
  Key* output;

  // Both zero when the sort starts.
  u32* arrivals;
  Offset* starts;  // for each key, its count and then where its copies start
};

struct Job {
  u64 length;
  i64 flip;  // as in common/order.cuh
  Windows windows;
};

}  // namespace cupyprims::detail
