// The pick among so many elements, where only the device knows how many: in a segment, or once the
// NaNs are counted.
//
// The quantiles' formulas are those of cupyprims/_select/ranks.py, step for step, because a
// rounding can decide which element is taken. So no product is fused with a sum.
#pragma once

#include "common/convert.cuh"
#include "select/job.cuh"

namespace cupyprims::detail {

// In the order of `Method` in ranks.py.
enum Method : u64 {
  kInvertedCdf,
  kAveragedInvertedCdf,
  kClosestObservation,
  kInterpolatedInvertedCdf,
  kHazen,
  kWeibull,
  kLinear,
  kMedianUnbiased,
  kNormalUnbiased,
  kLower,
  kHigher,
  kMidpoint,
  kNearest,
};

// It may lie between two elements, or beyond an end.
__device__ __forceinline__ double rank_of(Fraction fraction, double n) {
  const double q = fraction.q, of_all = __dmul_rn(n, q), linear = __dmul_rn(n - 1, q);
  const auto plotting_position = [&](double alpha, double beta) {
    return of_all + (alpha + __dmul_rn(q, 1 - alpha - beta)) - 1;
  };
  switch (fraction.method) {
    case kInvertedCdf:
      return ceil(of_all - 1);
    case kAveragedInvertedCdf:
      return of_all - 1;
    case kClosestObservation: {
      const double rank = of_all - 1 - 0.5;
      return floor(rank) + (rank - 2 * floor(rank / 2) != 1);
    }
    case kInterpolatedInvertedCdf:
      return plotting_position(0, 1);
    case kHazen:
      return plotting_position(0.5, 0.5);
    case kWeibull:
      return plotting_position(0, 0);
    case kMedianUnbiased:
      return plotting_position(1.0 / 3, 1.0 / 3);
    case kNormalUnbiased:
      return plotting_position(3.0 / 8, 3.0 / 8);
    case kLower:
      return floor(linear);
    case kHigher:
      return ceil(linear);
    case kMidpoint:
      return (floor(linear) + ceil(linear)) / 2;
    case kNearest:
      return rint(linear);
    default:
      return linear;
  }
}

// NumPy rounds a weight to the result's dtype. Where that underflows, we do not.
template <class Bits, bool kHasSign, int kMantissaBits>
__device__ __forceinline__ double rounded_weight(Format<Bits, kHasSign, kMantissaBits> to,
                                                 double weight) {
  if constexpr (kMantissaBits > 0) {
    const double nearest = rounded(to, weight);
    if (fabs(nearest - weight) * (2ull << kMantissaBits) <= fabs(weight)) return nearest;
  }
  return weight;
}

template <class To = ResultDtype>
__device__ __forceinline__ Pick pick_among(Fraction fraction, Position count) {
  const double rank = rank_of(fraction, double(count)), below = floor(rank);
  if (rank >= double(count) - 1) return {count - 1};
  if (rank < 0) return {0};
  const bool averages = fraction.method == kAveragedInvertedCdf;
  if (averages && rank != below) return {u64(below) + 1};
  const double share = averages ? 0.5 : rank - below, weight = share - (share >= 0.5);
  return {u64(below), weight, rounded_weight(To(), weight)};
}

__device__ __forceinline__ Pick pick_among(Pick from_host, Position count) {
  if (kGoal != Goal::kNanMedian && !(kGoal == Goal::kMedian && kTakesSegments)) return from_host;
  return {(count - 1) / 2, count % 2 ? 0 : 0.5, 0.5};
}

// What to select, once the row's NaNs are counted. Unless they are skipped, one makes a statistic
// NaN.
struct Target {
  Pick pick;
  bool is_nan;  // whether the result is NaN, whatever the numbers are

  template <class AnyWanted>
  static __device__ __forceinline__ Target of(AnyWanted wanted, Position length, Position nans) {
    if constexpr (kSkipsNans) return {pick_among(wanted, length - nans), nans == length};
    return {pick_among(wanted, length), kIsStatistic && nans > 0};
  }
};

}  // namespace cupyprims::detail
