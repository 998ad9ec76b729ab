// A key with its origin as its least significant bits, which makes a sorting network stable.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

// As separate words the two need no padding, and one comparison serves both results of an exchange.
template <class Key>
struct WideNumberedKey {
  Words<Key> key;
  u32 origin;

  __device__ __forceinline__ explicit operator u16() const { return origin; }

  __device__ __forceinline__ bool operator<(const WideNumberedKey& other) const {
    const Key mine = bit_cast<Key>(key), theirs = bit_cast<Key>(other.key);
    if constexpr (sizeof(Key) == 4) {
      return (u64(mine) << 32 | origin) < (u64(theirs) << 32 | other.origin);
    } else {
      return (mine < theirs) | ((mine == theirs) & (origin < other.origin));
    }
  }
};

// Takes as few registers as possible. `u16` of the result is the origin.
template <class Key>
__device__ __forceinline__ auto numbered(Key key, u32 origin) {
  if constexpr (sizeof(Key) < 4) {
    return u32(key) << 16 | origin;
  } else {
    return WideNumberedKey<Key>{bit_cast<Words<Key>>(key), origin};
  }
}

}  // namespace cupyprims::detail
