// The order of one sort or selection: its keys, with the direction as a run-time value.
//
// A signed integer is an unsigned one whose `flip` also has the sign bit, so the two share kernels.
// `AnyReal` goes further, and leaves it to run time whether the elements are floats, and which.
#pragma once

#include "common/complex_keys.cuh"

namespace cupyprims::detail {

template <class Bits>
struct AnyReal : Unsigned<Bits> {};

// `Format.order` in cupyprims/_core/dtypes.py fills these in.
struct OrderFields {
  i64 flip;           // all ones to descend, but for the sign bit of a signed dtype
  u64 magnitude;      // the bits below a float's sign; zero for an integer
  u64 nans_per_sign;  // how many bit patterns of one sign are NaNs
};

template <class Dtype>
struct Order : OrderFields {
  using Map = KeyMap<Dtype, Nans::kLast>;
  using Key = typename Map::Key;

  __device__ __forceinline__ Key encode(Key bits) const { return Map::encode(bits, Key(flip)); }
  __device__ __forceinline__ Key decode(Key key) const { return Map::decode(key, Key(flip)); }
  __device__ __forceinline__ Key merge_ties(Key key) const { return Map::merge_ties(key); }
  __device__ __forceinline__ bool is_nan(Key key) const { return Map::is_nan(key); }
};

// This is `KeyMap` again, with its constants read from the fields.
template <class Key>
struct Order<AnyReal<Key>> : OrderFields {
  __device__ __forceinline__ Key encode(Key bits) const {
    return Key(Key(mirror_negative(bits) ^ Key(flip)) - Key(nans_per_sign));
  }

  __device__ __forceinline__ Key decode(Key key) const {
    return mirror_negative(Key(Key(key + Key(nans_per_sign)) ^ Key(flip)));
  }

  __device__ __forceinline__ Key merge_ties(Key key) const {
    const Key first_zero = Key(magnitude - nans_per_sign);
    if (key == first_zero) key = Key(first_zero + magnitude % 2);
    return is_nan(key) ? kAllOnes<Key> : key;
  }

  __device__ __forceinline__ bool is_nan(Key key) const { return key > Key(~(2 * nans_per_sign)); }

 private:
  __device__ __forceinline__ Key mirror_negative(Key bits) const {
    return bits ^ (Key(Key(0) - (bits >> (8 * sizeof(Key) - 1))) & Key(magnitude));
  }
};

}  // namespace cupyprims::detail
