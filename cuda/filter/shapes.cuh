// Shapes that are known at compile time, with any number of axes.
//
// A shape, or a set of strides, is anything that maps an axis to an int: an `Ints` or a lambda.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

template <int... kValues>
struct Ints {
  static constexpr int kCount = sizeof...(kValues);

  __device__ __forceinline__ constexpr int operator()(int index) const {
    int found = 0;
    ((found = index-- ? found : kValues), ...);
    return found;
  }
};

// Words that the host has written into the source.
template <class Word, int kSize>
struct Table {
  Word words[kSize];
};

__device__ __forceinline__ constexpr int ceil_div(int count, int size) {
  return (count - 1) / size + 1;
}

// The axes from `kFirst` up to `kEnd`, whose points are numbered in C order.
template <int kFirst, int kEnd>
struct AxisRange {
  template <class Shape>
  static __device__ __forceinline__ constexpr int count(Shape shape) {
    int product = 1;
    for (int axis = kFirst; axis < kEnd; ++axis) product *= shape(axis);
    return product;
  }

  // Calls `visit(axis, coordinate)` for each axis. A number that is too large overruns the first.
  template <class Shape, class Visit>
  static __device__ __forceinline__ void unravel(u32 number, Shape shape, Visit visit) {
#pragma unroll
    for (int axis = kEnd - 1; axis > kFirst; --axis) {
      visit(axis, number % shape(axis));
      number /= shape(axis);
    }
    if constexpr (kFirst < kEnd) visit(kFirst, number);
  }

  template <class Shape, class Strides>
  static __device__ __forceinline__ u32 offset(u32 number, Shape shape, Strides strides) {
    u32 sum = 0;
    unravel(number, shape, [&](int axis, u32 coordinate) { sum += coordinate * strides(axis); });
    return sum;
  }
};

}  // namespace cupyprims::detail
