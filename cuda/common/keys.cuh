// Maps every real dtype to an unsigned key that orders as NumPy does.
//
// Nothing here compares floats: CuPy compiles with -ftz=true, which would tie subnormals with zero.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

template <class Bits, bool kHasSign, int kMantissaBits>
struct Format {
  using Key = Bits;
  static constexpr int kBits = 8 * sizeof(Bits);
  static constexpr bool kIsFloat = kMantissaBits > 0;
  static constexpr Key kSignBit = Key(Key(kHasSign) << (kBits - 1));
  static constexpr Key kNansPerSign = Key((Key(1) << kMantissaBits) - 1);
};

template <class Bits>
using Unsigned = Format<Bits, false, 0>;
template <class Bits>
using Signed = Format<Bits, true, 0>;
template <class Bits, int kMantissaBits>
using Float = Format<Bits, true, kMantissaBits>;

// Any byte but zero is true: Pillow's one-bit images, for one, hold 255.
struct Bool : Unsigned<u8> {};

// Returns an element as it goes into a result. A true bool becomes 1, and all else keeps its bits.
template <class Dtype, class Bits>
__device__ __forceinline__ Bits canonical(Dtype, Bits bits) {
  return bits;
}

__device__ __forceinline__ u8 canonical(Bool, u8 byte) { return byte != 0; }

// A complex number's bits, or their keys: ordered by the real part, then by the imaginary one.
template <class Part>
struct Pair {
  Part real, imag;

  __device__ __forceinline__ bool operator==(Pair other) const {
    return real == other.real && imag == other.imag;
  }

  __device__ __forceinline__ bool operator<(Pair other) const {
    return real < other.real || (real == other.real && imag < other.imag);
  }
};

template <class PartFormat>
struct Complex {
  using Part = PartFormat;
  using Key = Pair<typename Part::Key>;
};

enum class Nans { kFirst, kLast };

// Flipping the sign bit, and the magnitude of a negative float, lines the bit patterns up as
//
//   -NaNs  -inf ... -0  +0 ... +inf  +NaNs
//
// XOR with `flip` (zero to ascend, all ones to descend) mirrors that line, and a rotation then
// brings the NaNs of both signs to one end, the same end in either direction.
template <class Dtype, Nans kNans>
struct KeyMap : Dtype {
  using Dtype::kIsFloat;
  using Dtype::kNansPerSign;
  using Dtype::kSignBit;
  using Key = typename Dtype::Key;

  static constexpr Key kRotation =
      kNans == Nans::kFirst ? kNansPerSign : Key(Key(0) - kNansPerSign);
  static constexpr Key kSecondZero = Key(kSignBit + kRotation);  // the first is the key before it

  static __device__ __forceinline__ Key encode(Key bits, Key flip) {
    return Key((bits ^ sign_flip(bits) ^ flip) + kRotation);
  }

  // Encodes all the one- or two-byte elements in a word, but leaves out the rotation. `flips` has
  // a flip for each element.
  static __device__ __forceinline__ u32 line_up_word(u32 word, u32 flips) {
    const u32 magnitudes = kIsFloat ? (word >> 15 & 0x10001) * 0x7fff : 0;
    return word ^ magnitudes ^ (repeated(kSignBit) ^ flips);
  }

  static __device__ __forceinline__ Key decode(Key key, Key flip) {
    const Key lined_up = Key(key - kRotation) ^ flip;
    return lined_up ^ sign_flip(Key(~lined_up));
  }

  static __device__ __forceinline__ bool is_nan(Key key) {
    constexpr Key kNanKeys = 2 * kNansPerSign;
    return kIsFloat && (kNans == Nans::kFirst ? key < kNanKeys : key > Key(~kNanKeys));
  }

  // Whether a key is a zero's or a NaN's: only those tie with other bit patterns.
  static __device__ __forceinline__ bool can_tie(Key key) {
    return kIsFloat && (Key(kSecondZero - key) < 2 || is_nan(key));
  }

  // Gives both zeros one key and all NaNs another. Keeps the order, but cannot be decoded.
  static __device__ __forceinline__ Key merge_ties(Key key) {
    if constexpr (kIsFloat) {
      if (key == Key(kSecondZero - 1)) key = kSecondZero;
      if (is_nan(key)) key = kNans == Nans::kFirst ? Key(0) : kAllOnes<Key>;
    }
    return key;
  }

 private:
  static __device__ __forceinline__ Key sign_flip(Key bits) {
    return kIsFloat ? Key((Key(0) - (bits >> (Dtype::kBits - 1))) | kSignBit) : kSignBit;
  }
};

// True has the key of all ones, because kernels fill tiles with the element of the greatest key.
template <Nans kNans>
struct KeyMap<Bool, kNans> : KeyMap<Unsigned<u8>, kNans> {
  static __device__ __forceinline__ u8 encode(u8 byte, u8 flip) { return byte ? u8(~flip) : flip; }

  static __device__ __forceinline__ u32 line_up_word(u32 word, u32 flips) {
    return __vcmpne4(word, 0) ^ flips;
  }

  static __device__ __forceinline__ u8 decode(u8 key, u8 flip) { return (key ^ flip) & 1; }
};

}  // namespace cupyprims::detail
