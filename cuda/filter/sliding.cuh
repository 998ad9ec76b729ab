// The minima of a few windows that follow one another along a line (van Herk; Gil and Werman).
#pragma once

#include "filter/job.cuh"

namespace cupyprims::detail {

// Calls `put(i, minimum)` for each of `kCount` windows, which must be at least that long. They all
// share the keys in the middle. Each adds a running minimum from the left and one from the right,
// so a window costs three comparisons and its share of the middle.
template <int kCount, int kStep, class Put>
__device__ __forceinline__ void slide_window(const Word* keys, int length, Put put) {
  Word left[kCount];
  left[kCount - 1] = keys[(kCount - 1) * kStep];
#pragma unroll 16
  for (int i = kCount; i < length; ++i) {
    left[kCount - 1] = lesser_keys(left[kCount - 1], keys[i * kStep]);
  }
#pragma unroll
  for (int i = kCount - 2; i >= 0; --i) left[i] = lesser_keys(left[i + 1], keys[i * kStep]);

  put(0, left[0]);
  Word right;
#pragma unroll
  for (int i = 1; i < kCount; ++i) {
    const Word entering = keys[(length + i - 1) * kStep];
    right = i > 1 ? lesser_keys(right, entering) : entering;
    put(i, lesser_keys(left[i], right));
  }
}

}  // namespace cupyprims::detail
