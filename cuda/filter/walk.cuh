// How a block's threads cover rows and columns: as a rectangle, which steps down and across.
//
// Parameters: kThreads.
#pragma once

#include "filter/job.cuh"

namespace cupyprims::detail {

// A batch is the steps whose loads are in flight together: up to `kMostLoads`.
template <int kRows, int kColumns, int kMostLoads>
class Walk {
  // A narrower rectangle may leave fewer threads idle, but a column's offset costs about four
  // steps.
  static __device__ constexpr int best_width() {
    const int fewest = ceil_div(kColumns, kThreads);
    if (fewest > 4) return kThreads;
    int best = 0, least_cost = 0;
    for (int across = fewest; across < fewest + 3; ++across) {
      const int width = ceil_div(kColumns, across);
      const int cost = across * (ceil_div(kRows, kThreads / width) + 4);
      if (!best || cost < least_cost) best = width, least_cost = cost;
    }
    return best;
  }

  static __device__ constexpr int even_share(int count, int most) {
    return ceil_div(count, ceil_div(count, most));
  }

  static constexpr int kWidth = best_width(), kHeight = lesser(kThreads / kWidth, kRows);

 public:
  static constexpr int kDown = ceil_div(kRows, kHeight), kAcross = ceil_div(kColumns, kWidth);
  static constexpr int kBatchAcross = even_share(kAcross, greater(kMostLoads / 2 / kDown, 3));
  static constexpr int kBatchDown = even_share(kDown, kMostLoads / kBatchAcross);
  static constexpr int kRowsCovered = kDown * kHeight;

  static __device__ __forceinline__ bool takes_part() { return threadIdx.x < kWidth * kHeight; }
  static __device__ __forceinline__ u32 row(int down) {
    return (kHeight > 1 ? threadIdx.x / kWidth : 0) + down * kHeight;
  }
  static __device__ __forceinline__ u32 column(int across) {
    return threadIdx.x % kWidth + across * kWidth;
  }
  static __device__ __forceinline__ bool has_row(int down) {
    return (down + 1) * kHeight <= kRows || row(down) < kRows;
  }
  static __device__ __forceinline__ bool has_column(int across) {
    return (across + 1) * kWidth <= kColumns || column(across) < kColumns;
  }
};

}  // namespace cupyprims::detail
