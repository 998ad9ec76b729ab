// The minima of a few windows that follow one another along a line (van Herk; Gil and Werman).
#pragma once

#include "filter/job.cuh"

namespace cupyprims::detail {

// Calls `put(i, minimum)` for the windows from `kFirst` up to `kEnd`, in groups of `kGroup`, which
// must not exceed their length. A group's windows all share the keys in its middle. Each adds a
// running minimum from the left and one from the right, so it costs three comparisons and its share
// of the middle.
template <int kFirst, int kEnd, int kGroup, int kStep, class Put>
__device__ __forceinline__ void slide_window(const Word* keys, int length, Put put) {
  constexpr int kCount = lesser(kGroup, kEnd - kFirst);
  const auto key = [&](int i) { return keys[(kFirst + i) * kStep]; };

  Word left[kCount];
  left[kCount - 1] = key(kCount - 1);
#pragma unroll 8
  for (int i = kCount; i < length; ++i) left[kCount - 1] = lesser_keys(left[kCount - 1], key(i));
#pragma unroll
  for (int i = kCount - 2; i >= 0; --i) left[i] = lesser_keys(left[i + 1], key(i));

  put(kFirst, left[0]);
  Word right = kAllOnes<Word>;
#pragma unroll
  for (int i = 1; i < kCount; ++i) {
    right = i > 1 ? lesser_keys(right, key(length + i - 1)) : key(length);
    put(kFirst + i, lesser_keys(left[i], right));
  }
  if constexpr (kFirst + kCount < kEnd) {
    slide_window<kFirst + kCount, kEnd, kGroup, kStep>(keys, length, put);
  }
}

}  // namespace cupyprims::detail
