// Strided layouts: from an element's number to its offsets. Built by cupyprims/_core/layout.py.
//
// `Count` is u32 or u64. An element's number must not use its top bit.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

// Division by a number that the host knows, as a multiplication (Granlund and Montgomery).
template <class Count>
struct Divisor {
  u64 value, multiplier, shift;

  struct Division {
    Count quotient, remainder;
  };

  __device__ __forceinline__ Division divide(Count number) const {
    Count high;
    if constexpr (sizeof(Count) == 4) {
      high = __umulhi(number, u32(multiplier));
    } else {
      high = __umul64hi(number, multiplier);
    }
    const Count quotient = (high + number) >> u32(shift);
    return {quotient, number - quotient * Count(value)};
  }
};

// Axes that share their extents but have `kMaps` sets of strides: one for each array, say.
template <class Count, int kRank, int kMaps>
struct Axes {
  struct Axis {
    Divisor<Count> extent;
    i64 strides[kMaps];
  } axes[kRank];

  // Returns the offset of the element with this number in C order. It never divides by the first
  // extent.
  __device__ __forceinline__ i64 offset(Count number, int map = 0) const {
    i64 offset = 0;
#pragma unroll
    for (int i = kRank - 1; i > 0; --i) {
      const auto [outer, coordinate] = axes[i].extent.divide(number);
      offset += coordinate * axes[i].strides[map];
      number = outer;
    }
    return offset + number * axes[0].strides[map];
  }
};

// Only a view of raw bytes is unaligned, and it is accessed byte by byte.
template <class T, bool kAligned>
__device__ __forceinline__ T load_element(const u8* address) {
  return bit_cast<T>(*reinterpret_cast<const Choose<kAligned, T, Bytes<sizeof(T)>>*>(address));
}

template <bool kAligned, class T>
__device__ __forceinline__ void store_element(u8* address, T element) {
  using Stored = Choose<kAligned, T, Bytes<sizeof(T)>>;
  *reinterpret_cast<Stored*>(address) = bit_cast<Stored>(element);
}

}  // namespace cupyprims::detail
