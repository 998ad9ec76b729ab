// Keys for extremes: the element that wins has the least. A maximum is a minimum of flipped keys.
#pragma once

#include "common/keys.cuh"

namespace cupyprims::detail {

// A search for values may order the two zeros, and the NaNs, as it likes, so its keys can all be
// decoded. A search for indices must tie them (`kTies`). For that the first half of the line of
// keys moves up by one, which lays one zero on the other, and the NaNs are clamped to one key.
template <class Dtype, Nans kNans, bool kTies>
struct Ranking {
  using Map = KeyMap<Dtype, kNans>;
  using Bits = typename Map::Key;
  using Key = Bits;
  // Zero finds the minimum, and all ones the maximum. A narrow dtype's flip is repeated to fill a
  // word.
  using Flip = Widened<Key>;

  static __device__ __forceinline__ Key key(Bits bits, Flip flip) {
    const Key key = Map::encode(bits, Key(flip));
    if constexpr (!kMerges) return key;
    const Key moved = key + (Key(bits ^ flip) >> (Map::kBits - 1)) - kSetback;
    return kNans == Nans::kFirst ? greater(moved, kNanKey) : lesser(moved, kNanKey);
  }

  // Returns the `key` of all the one- or two-byte elements in a word.
  static __device__ __forceinline__ u32 keys_in_word(u32 word, Flip flip) {
    const u32 lined_up = Map::line_up_word(word, flip);
    if constexpr (!Map::kIsFloat) {
      return lined_up;
    } else if constexpr (!kMerges) {
      return __viaddmin_u16x2(lined_up, repeated(Map::kRotation), kAllOnes<u32>);
    } else {
      // For a maximum the negative numbers move down, and the rotation then moves all up. As a
      // product this takes one instruction, even if the flip is a run-time value.
      const u32 moved = lined_up + (word >> 15 & 0x10001) * (flip | 1);
      const u32 rotation = repeated(Key(Map::kRotation - kSetback + flip % 2));
      return kNans == Nans::kFirst ? __viaddmax_u16x2(moved, rotation, repeated(kNanKey))
                                   : __viaddmin_u16x2(moved, rotation, repeated(kNanKey));
    }
  }

  static __device__ __forceinline__ bool is_nan(Key key) {
    return kMerges ? key == kNanKey : Map::is_nan(key);
  }

  // A key that several bit patterns share cannot be decoded.
  static __device__ __forceinline__ bool can_decode(Key key) {
    return !kMerges || (key != kZeroKey && key != kNanKey);
  }

  static __device__ __forceinline__ Bits decode(Key key, Flip flip) {
    return Map::decode(kMerges ? Key(key + kSetback - (key < kZeroKey)) : key, Key(flip));
  }

  static constexpr bool kMerges = kTies && Map::kIsFloat;
  // With NaNs last, everything moves back by one so that the best number keeps the key zero.
  static constexpr Key kSetback = kNans == Nans::kLast;
  static constexpr Key kZeroKey = Key(Map::kSignBit + Map::kRotation - kSetback);
  static constexpr Key kNanKey =
      kNans == Nans::kFirst ? Key(2 * Map::kNansPerSign) : Key(~(2 * Map::kNansPerSign));
};

// A NaN in either part makes a complex number a NaN. Its keys always tie.
template <class PartFormat, Nans kNans>
struct Ranking<Complex<PartFormat>, kNans, true> {
  using Part = Ranking<PartFormat, kNans, true>;
  using Bits = typename Complex<PartFormat>::Key;
  using Key = Bits;
  using Flip = typename Part::Flip;

  static __device__ __forceinline__ Key key(Bits bits, Flip flip) {
    const Key key{Part::key(bits.real, flip), Part::key(bits.imag, flip)};
    const bool is_nan = Part::is_nan(key.real) || Part::is_nan(key.imag);
    return is_nan ? Key{Part::kNanKey, Part::kNanKey} : key;
  }

  static __device__ __forceinline__ bool is_nan(Key key) { return Part::is_nan(key.real); }

  static __device__ __forceinline__ bool can_decode(Key key) {
    return Part::can_decode(key.real) && Part::can_decode(key.imag);
  }

  static __device__ __forceinline__ Bits decode(Key key, Flip flip) {
    return {Part::decode(key.real, flip), Part::decode(key.imag, flip)};
  }
};

}  // namespace cupyprims::detail
