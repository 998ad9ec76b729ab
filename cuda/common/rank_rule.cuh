// From an element's place in a sorted row to its rank, by one of SciPy's rules for ties.
//
// A rank travels as a code, an unsigned integer that holds twice the row's length, and becomes a
// float64 or an int64 only when it is stored. The code of all ones stands for NaN.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

struct RankRule {
  // In the order of `RankMethod` in cupyprims/_rows/rank_rule.py.
  enum : u64 { kAverage, kMin, kMax, kDense, kOrdinal } method;
  u64 are_floats;       // these count from 1; `unique`'s inverse has integers from 0
  u64 propagates_nans;  // whether one NaN makes every rank of its row NaN, and not only its own

  __device__ __forceinline__ bool needs_ends_of_runs() const { return method < kDense; }

  // The element's run of equal elements goes from `first` to `last`, and `run` others precede it.
  template <class Code>
  __device__ __forceinline__ Code code_for(Code position, Code first, Code last, Code run) const {
    if (!needs_ends_of_runs()) return method == kDense ? run : position;
    return (method == kMax ? 0 : first) + (method == kMin ? 0 : last);
  }

  template <class Code>
  __device__ __forceinline__ u64 bits_of(Code code) const {
    if (!are_floats) return code;
    if (code == kAllOnes<Code>) return 0x7ff8ull << 48;
    return bit_cast<u64>(double(code) * (method == kAverage ? 0.5 : 1) + 1);
  }
};

}  // namespace cupyprims::detail
