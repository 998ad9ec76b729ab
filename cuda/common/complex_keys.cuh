// Complex numbers as keys of twice the width of their parts.
//
// NumPy sorts them in four groups, each by whichever parts are numbers:
//
//   x + yj   x + NaNj   NaN + yj   NaN + NaNj
#pragma once

#include "common/keys.cuh"

namespace cupyprims::detail {

template <class PartFormat>
struct KeyMap<Complex<PartFormat>, Nans::kLast> {
  using PartMap = KeyMap<PartFormat, Nans::kLast>;
  using Part = typename PartMap::Key;
  using Key = Choose<sizeof(Part) == 4, u64, u128>;

  static constexpr int kBits = 8 * sizeof(Key);
  static constexpr bool kIsFloat = true;

  // The imaginary part is the upper half of the bits, and the lower half of the key.
  static __device__ __forceinline__ Key encode(Key bits, Key flip) {
    return join(PartMap::encode(lower(bits), lower(flip)),
                PartMap::encode(upper(bits), lower(flip)));
  }

  static __device__ __forceinline__ Key decode(Key key, Key flip) {
    return join(PartMap::decode(lower(key), lower(flip)), PartMap::decode(upper(key), lower(flip)));
  }

  static __device__ __forceinline__ bool is_nan(Key key) {
    return PartMap::is_nan(upper(key)) || PartMap::is_nan(lower(key));
  }

  // Only this puts the groups in order. The last three take upper halves that belonged to NaNs.
  static __device__ __forceinline__ Key merge_ties(Key key) {
    const Part real = PartMap::merge_ties(upper(key)), imag = PartMap::merge_ties(lower(key));
    if (PartMap::is_nan(real)) return join(real, imag);
    return PartMap::is_nan(imag) ? join(imag - 1, real) : join(real, imag);
  }

 private:
  static __device__ __forceinline__ Part upper(Key key) { return Part(key >> kBits / 2); }
  static __device__ __forceinline__ Part lower(Key key) { return Part(key); }

  static __device__ __forceinline__ Key join(Part upper, Part lower) {
    return Key(upper) << kBits / 2 | lower;
  }
};

}  // namespace cupyprims::detail
