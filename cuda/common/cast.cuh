// Casts between any two dtypes, on elements' bits.
//
// The results are NumPy's: floats round and keep their subnormals, and integers wrap. Where NumPy's
// are undefined, for a float that an integer dtype cannot hold, they are those of CuPy's own cast.
#pragma once

#include "common/convert.cuh"

namespace cupyprims::detail {

template <class Dtype>
constexpr bool kIsComplex = false;
template <class Part>
inline constexpr bool kIsComplex<Complex<Part>> = true;

// The C++ type of an integer dtype.
template <class Dtype, int kBits = Dtype::kBits>
using IntegerOf = Choose<
    Dtype::kSignBit == 0, typename Dtype::Key,
    Choose<kBits == 8, signed char, Choose<kBits == 16, short, Choose<kBits == 32, int, i64>>>>;

// The narrowest C++ float that has at least a float dtype's precision.
template <class Dtype>
using RealOf = Choose<Dtype::kBits == 64, double, float>;

template <class To, class From>
__device__ __forceinline__ typename To::Key cast(typename From::Key bits) {
  if constexpr (kIsSame<To, From>) {
    return bits;
  } else if constexpr (kIsComplex<From>) {
    using Part = typename From::Part;
    if constexpr (kIsComplex<To>) {
      return {cast<typename To::Part, Part>(bits.real), cast<typename To::Part, Part>(bits.imag)};
    } else {
      static_assert(kIsSame<To, Bool>, "an imaginary part is never dropped");
      return cast<Bool, Part>(bits.real) | cast<Bool, Part>(bits.imag);
    }
  } else if constexpr (kIsComplex<To>) {
    return {cast<typename To::Part, From>(bits), 0};
  } else if constexpr (kIsSame<To, Bool>) {
    return number_of(From(), bits) != 0;
  } else if constexpr (From::kIsFloat && To::kIsFloat) {
    return nearest(To(), number_of(From(), bits));
  } else if constexpr (From::kIsFloat) {
    return IntegerOf<To>(RealOf<From>(number_of(From(), bits)));
  } else if constexpr (To::kIsFloat) {
    // By way of a double, a 64-bit integer would be rounded twice.
    return nearest(To(), RealOf<To>(IntegerOf<From>(bits)));
  } else {
    return IntegerOf<From>(bits);
  }
}

}  // namespace cupyprims::detail
