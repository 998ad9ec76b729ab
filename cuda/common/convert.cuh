// Conversions between double and the bits of narrower floats. CUDA's own would flush float32
// subnormals, because CuPy compiles with -ftz=true.
#pragma once

#include "common/keys.cuh"

namespace cupyprims::detail {

template <class Bits, int kMantissaBits>
struct Conversion {
  using Narrow = Float<Bits, kMantissaBits>;
  static constexpr int kBias = (Narrow::kSignBit >> kMantissaBits) / 2 - 1;
  static constexpr u64 kInfinity = u64(2 * kBias + 1) << kMantissaBits;
  static constexpr u64 kWideSign = 1ull << 63, kWideInfinity = 0x7ffull << 52;
  static constexpr int kSignShift = 64 - Narrow::kBits, kShift = 52 - kMantissaBits;

  static __device__ __forceinline__ double widen(Bits bits) {
    const u64 sign = u64(bits & Narrow::kSignBit) << kSignShift;
    const u64 magnitude = bits & ~Narrow::kSignBit;
    if (magnitude >= kInfinity) return bit_cast<double>(sign | kWideInfinity | magnitude << kShift);
    return bit_cast<double>(sign | magnitude << kShift) * power_of_two(1023 - kBias);
  }

  // Rounds to the nearest, and a tie to even.
  static __device__ __forceinline__ Bits narrow(double value) {
    const u64 bits = bit_cast<u64>(value), magnitude = bits & ~kWideSign;
    const u64 sign = (bits & kWideSign) >> kSignShift;
    if (magnitude > kWideInfinity) return sign | kInfinity | 1 << (kMantissaBits - 1);
    const int exponent = greater(int(magnitude >> 52) - 1023, 1 - kBias);
    if (exponent > kBias) return sign | kInfinity;
    // A double of this size has the narrow type's spacing, so adding it does the rounding.
    const double grid = power_of_two(exponent + kShift);
    const u64 units = bit_cast<u64>(bit_cast<double>(magnitude) + grid) - bit_cast<u64>(grid);
    return sign | ((u64(exponent + kBias - 1) << kMantissaBits) + units);
  }

 private:
  static __device__ __forceinline__ double power_of_two(int exponent) {
    return bit_cast<double>(u64(exponent + 1023) << 52);
  }
};

// The value of an element of any real dtype.
template <class Bits, bool kHasSign, int kMantissaBits>
__device__ __forceinline__ double number_of(Format<Bits, kHasSign, kMantissaBits>, Bits bits) {
  constexpr int kSpareBits = 64 - 8 * sizeof(Bits);
  if constexpr (kMantissaBits == 52) {
    return bit_cast<double>(bits);
  } else if constexpr (kMantissaBits > 0) {
    return Conversion<Bits, kMantissaBits>::widen(bits);
  } else {
    return kHasSign ? double(i64(u64(bits) << kSpareBits) >> kSpareBits) : double(bits);
  }
}

// The bits of the float that is nearest to a number.
template <class Bits, int kMantissaBits>
__device__ __forceinline__ Bits nearest(Float<Bits, kMantissaBits>, double number) {
  if constexpr (kMantissaBits == 52) {
    return bit_cast<u64>(number);
  } else {
    return Conversion<Bits, kMantissaBits>::narrow(number);
  }
}

template <class To>
__device__ __forceinline__ double rounded(To to, double number) {
  return number_of(to, nearest(to, number));
}

}  // namespace cupyprims::detail
