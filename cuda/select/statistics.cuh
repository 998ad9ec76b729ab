// From the elements at one or two ranks to a median or a quantile, rounded as NumPy rounds.
//
// The arithmetic is in double, rounded after each step: a sum or product of narrower floats is
// exactly that, and CuPy's -ftz=true does not flush doubles.
#pragma once

#include "common/arithmetic.cuh"
#include "common/convert.cuh"
#include "select/job.cuh"

namespace cupyprims::detail {

using Result = KeyMap<ResultDtype, Nans::kLast>::Key;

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

template <class Same, class Bits>
__device__ __forceinline__ Bits converted(Same, Same, Bits bits) {
  return bits;
}

template <class From, class To, class Bits>
__device__ __forceinline__ auto converted(From from, To to, Bits bits) {
  return nearest(to, number_of(from, bits));
}

template <class From, class Bits, int kMantissaBits>
__device__ __forceinline__ Bits mean(From from, Float<Bits, kMantissaBits> to, Key a, Key b) {
  using Sum = Choose<kMantissaBits == 10, Float<u32, 23>, decltype(to)>;
  return nearest(to, rounded(Sum(), number_of(from, a) + number_of(from, b)) * 0.5);
}

// NumPy divides by 2 + 0j, so an infinite part makes the other one NaN.
template <class Part, class Bits>
__device__ __forceinline__ Bits mean(Complex<Part>, Complex<Part>, Bits a, Bits b) {
  using Parts = typename Complex<Part>::Key;
  const Parts x = bit_cast<Parts>(a), y = bit_cast<Parts>(b);
  const double real = rounded(Part(), number_of(Part(), x.real) + number_of(Part(), y.real));
  const double imag = rounded(Part(), number_of(Part(), x.imag) + number_of(Part(), y.imag));
  return bit_cast<Bits>(
      Parts{nearest(Part(), (real + imag * 0) * 0.5), nearest(Part(), (imag - real * 0) * 0.5)});
}

// As in NumPy, the gap has the input's dtype, where it may wrap or overflow.
template <class From, class To>
__device__ __forceinline__ Result interpolated(From from, To to, Key a, Key b, double weight) {
  const double step = __dmul_rn(number_of(from, subtract(from, b, a)), weight);  // never fused
  return nearest(to, number_of(from, weight < 0 ? b : a) + rounded(to, step));
}

// Takes the bits of the elements at the pick's rank and, if it needs that, at the next.
template <class To = ResultDtype>
__device__ __forceinline__ Result statistic(Pick pick, Key at_rank, Key next) {
  if constexpr (KeyMap<To, Nans::kLast>::kIsFloat) {
    if (pick.needs_next()) {
      if constexpr (kGoal == Goal::kQuantiles) {
        return interpolated(Dtype(), To(), at_rank, next, pick.weight);
      } else {
        return mean(Dtype(), To(), at_rank, next);
      }
    }
  }
  return converted(Dtype(), To(), at_rank);
}

// A pick in a row with so many NaNs. Only a nanmedian needs more than whether there are any.
struct Aim {
  Pick pick;
  bool is_nan;  // the result is, whatever the numbers are

  static __device__ __forceinline__ Aim of(Pick pick, Position length, Position nans) {
    if constexpr (kGoal != Goal::kNanMedian) return {pick, kIsStatistic && nans > 0};
    const Position numbers = length - nans;
    return {{(numbers - 1) / 2, numbers % 2 ? 0 : 0.5}, numbers == 0};
  }
};

template <class To = ResultDtype>
__device__ __forceinline__ Result quiet_nan() {
  return To::kIsFloat ? Result(~To::kSignBit - To::kNansPerSign / 2) : 0;
}

// The statistic of a row that is in order. `bits_at(rank)` reads it.
template <class BitsAt>
__device__ __forceinline__ Result statistic_of_sorted(Pick pick, Position length, BitsAt bits_at) {
  const auto is_nan = [&](Position rank) { return Map::is_nan(Map::encode(bits_at(rank), 0)); };
  Position numbers = length - is_nan(length - 1);
  if (kGoal == Goal::kNanMedian && numbers < length) {
    for (Position least = 0; least < numbers;) {
      const Position middle = least + (numbers - least) / 2;
      is_nan(middle) ? numbers = middle : least = middle + 1;
    }
  }
  const auto [aimed, is_void] = Aim::of(pick, length, length - numbers);
  if (is_void) return converted(Dtype(), ResultDtype(), bits_at(length - 1));
  return statistic(aimed, bits_at(aimed.rank), bits_at(aimed.rank + aimed.needs_next()));
}

}  // namespace cupyprims::detail
