// Quantiles of a sorted row whose elements have weights.
//
// accumulate.cu has summed the weights within chunks, and then the chunks' totals, each in order.
// So however the sums round they never fall, and a weight of zero adds exactly nothing. A tree of
// additions promises neither.
#pragma once

#include "select/statistics.cuh"

namespace cupyprims::detail {

struct Weights {
  const double* sums;  // row after row; the last of a whole chunk counts from the row's start
  u64 chunk_bits;
  u8* findings;  // in the host's memory; the second says that a row has no usable total

  __device__ __forceinline__ double sum_through(u64 row_start, Position position) const {
    const Position chunk_start = position >> chunk_bits << chunk_bits;
    const bool is_whole = chunk_start == 0 || (position + 1) >> chunk_bits << chunk_bits > position;
    return sums[row_start + position] + (is_whole ? 0 : sums[row_start + chunk_start - 1]);
  }
};

// The first element with which the share of the weight reaches `q`, and is more than zero.
template <class BitsAt>
__device__ __forceinline__ Result weighted_quantile(double q, const Weights& weights, u64 row_start,
                                                    Position length, BitsAt bits_at) {
  const Position numbers = count_numbers(length, bits_at), counted = kSkipsNans ? numbers : length;
  if (counted == 0) return bits_at(0);
  const double total = weights.sum_through(row_start, counted - 1);
  if (!is_finite(total) || total <= 0) weights.findings[1] = 1;
  if (numbers < counted) return bits_at(length - 1);

  Position least = 0;
  for (Position most = counted - 1; least < most;) {
    const Position middle = least + (most - least) / 2;
    const double share = weights.sum_through(row_start, middle) / total;
    share >= q&& share > 0 ? most = middle : least = middle + 1;
  }
  return bits_at(least);
}

}  // namespace cupyprims::detail
