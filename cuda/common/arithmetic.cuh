// Arithmetic on elements' bits, with NumPy's results: integers wrap, and subnormals are kept.
#pragma once

#include "common/keys.cuh"
#include "common/ptx.cuh"

namespace cupyprims::detail {

template <class Bits, bool kHasSign, int kMantissaBits>
__device__ __forceinline__ Bits subtract(Format<Bits, kHasSign, kMantissaBits>, Bits a, Bits b) {
  if constexpr (kMantissaBits == 52) {
    return bit_cast<u64>(bit_cast<double>(a) - bit_cast<double>(b));
  } else if constexpr (kMantissaBits == 23) {
    return bit_cast<u32>(exactly<'-'>(bit_cast<float>(a), bit_cast<float>(b)));
  } else if constexpr (kMantissaBits == 10) {
    return subtract_halves(a, b);
  } else if constexpr (kMantissaBits == 7) {
    // A bfloat16 is the top half of a float32. Round to even, but never round a NaN away.
    const u32 wide = subtract(Float<u32, 23>(), u32(a) << 16, u32(b) << 16);
    const bool is_nan = wide << 1 > 0xff000000;
    return (is_nan ? wide : wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  } else {
    return a - b;
  }
}

template <class Part, class Bits>
__device__ __forceinline__ Bits subtract(Complex<Part>, Bits a, Bits b) {
  return {subtract(Part(), a.real, b.real), subtract(Part(), a.imag, b.imag)};
}

}  // namespace cupyprims::detail
