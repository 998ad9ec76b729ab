// From the elements at one or two ranks to a median or a quantile.
//
// Results have NumPy's bits, except where one of its steps would overflow, wrap, subtract an
// infinity or round a 64-bit integer. The arithmetic is in double, rounded after each step: a sum
// or product of narrower floats is exactly that, and CuPy's -ftz=true does not flush doubles.
#pragma once

#include "common/arithmetic.cuh"
#include "common/convert.cuh"
#include "select/picks.cuh"

namespace cupyprims::detail {

using Result = KeyMap<ResultDtype, Nans::kLast>::Key;

template <class Same, class Bits>
__device__ __forceinline__ Bits converted(Same, Same, Bits bits) {
  return bits;
}

template <class From, class To, class Bits>
__device__ __forceinline__ auto converted(From from, To to, Bits bits) {
  return nearest(to, number_of(from, bits));
}

__device__ __forceinline__ bool is_finite(double number) {
  return (top_word(bit_cast<u64>(number)) >> 20 & 0x7ff) != 0x7ff;
}

// A number with more digits than a double has: the nearest double, and what is left over.
struct DoubleDouble {
  double high, low;

  // Knuth's two-sum, which loses nothing.
  static __device__ __forceinline__ DoubleDouble sum(double a, double b) {
    const double high = a + b, b_part = high - a;
    return {high, (a - (high - b_part)) + (b - b_part)};
  }

  template <class Bits, bool kHasSign>
  static __device__ __forceinline__ DoubleDouble of(Format<Bits, kHasSign, 0> format, u64 bits) {
    return sum(number_of(format, bits >> 32 << 32), u32(bits));
  }
};

// `start + gap * weight`, rounded only at the end.
__device__ __forceinline__ double exact_step(DoubleDouble start, DoubleDouble gap, double weight) {
  const double step = __dmul_rn(gap.high, weight);
  const double rest_of_step = __fma_rn(gap.high, weight, -step) + gap.low * weight;
  const auto total = DoubleDouble::sum(start.high, step);
  return total.high + (total.low + start.low + rest_of_step);
}

// The point between two elements, `a <= b`, that a pick's weight names.
template <class From, class To, class Bits>
__device__ __forceinline__ double interpolated(From from, To to, Bits a, Bits b, Pick pick) {
  const Bits nearer = pick.weight < 0 ? b : a;
  const double start = number_of(from, nearer);
  // Between integers the gap is unsigned, and so cannot wrap.
  using Gap = Choose<From::kIsFloat, From, Unsigned<Bits>>;
  const Bits gap_bits = subtract(from, b, a);
  const double gap = number_of(Gap(), gap_bits);

  if constexpr (From::kIsFloat) {
    if (!is_finite(gap)) {
      const double low = number_of(from, a), high = number_of(from, b);
      if (!is_finite(low) || !is_finite(high)) return low + high;
      return exact_step({start, 0}, DoubleDouble::sum(high / 2, -low / 2), 2 * pick.weight);
    }
  } else if constexpr (sizeof(Bits) == 8) {
    const auto whole_start = DoubleDouble::of(from, nearer);
    const auto whole_gap = DoubleDouble::of(Gap(), gap_bits);
    if (whole_start.low != 0 || whole_gap.low != 0) {
      return exact_step(whole_start, whole_gap, pick.weight);
    }
  }
  return start + rounded(to, __dmul_rn(gap, pick.rounded_weight));  // never fused
}

template <class From, class To, class Bits>
__device__ __forceinline__ auto mean(From from, To to, Bits a, Bits b) {
  if constexpr (From::kIsFloat) {
    const double x = number_of(from, a), y = number_of(from, b);
    return nearest(to, is_finite(x + y) ? (x + y) / 2 : x / 2 + y / 2);
  } else {
    return nearest(to, interpolated(from, to, a, b, {0, 0.5, 0.5}));
  }
}

template <class Part, class Bits>
__device__ __forceinline__ Bits mean(Complex<Part>, Complex<Part>, Bits a, Bits b) {
  using Parts = typename Complex<Part>::Key;
  const Parts x = bit_cast<Parts>(a), y = bit_cast<Parts>(b);
  return bit_cast<Bits>(
      Parts{mean(Part(), Part(), x.real, y.real), mean(Part(), Part(), x.imag, y.imag)});
}

// Computes a statistic from the bits of the elements at the pick's rank and at the next.
template <class To = ResultDtype>
__device__ __forceinline__ Result statistic(Pick pick, Key at_rank, Key next) {
  if constexpr (KeyMap<To, Nans::kLast>::kIsFloat) {
    if (pick.needs_next()) {
      if constexpr (kIsQuantile) {
        return nearest(To(), interpolated(Dtype(), To(), at_rank, next, pick));
      } else {
        return mean(Dtype(), To(), at_rank, next);
      }
    }
  }
  return converted(Dtype(), To(), at_rank);
}

template <class To = ResultDtype>
__device__ __forceinline__ Result quiet_nan() {
  return To::kIsFloat ? Result(~To::kSignBit - To::kNansPerSign / 2) : 0;
}

// These take a row that is in order, which `bits_at(rank)` reads. Unless NaNs are skipped, only
// the last is counted.
template <class BitsAt>
__device__ __forceinline__ Position count_numbers(Position length, BitsAt bits_at) {
  const auto is_nan = [&](Position rank) { return Map::is_nan(Map::encode(bits_at(rank), 0)); };
  Position numbers = length - is_nan(length - 1);
  if (kSkipsNans && numbers < length) {
    for (Position least = 0; least < numbers;) {
      const Position middle = least + (numbers - least) / 2;
      is_nan(middle) ? numbers = middle : least = middle + 1;
    }
  }
  return numbers;
}

template <class AnyWanted, class BitsAt>
__device__ __forceinline__ Result statistic_of_sorted(AnyWanted wanted, Position length,
                                                      Position numbers, BitsAt bits_at) {
  const auto [target, is_void] = Target::of(wanted, length, length - numbers);
  if (is_void) return converted(Dtype(), ResultDtype(), bits_at(length - 1));
  return statistic(target, bits_at(target.rank), bits_at(target.rank + target.needs_next()));
}

template <class AnyWanted, class BitsAt>
__device__ __forceinline__ Result statistic_of_sorted(AnyWanted wanted, Position length,
                                                      BitsAt bits_at) {
  return statistic_of_sorted(wanted, length, count_numbers(length, bits_at), bits_at);
}

}  // namespace cupyprims::detail
