// Keys by which the elements of two dtypes compare: those of the dtype that both are cast to.
//
// Parameters: Stored (the dtype that is searched), Asked (that of the queries) and Common.
#pragma once

#include "common/cast.cuh"
#include "common/complex_keys.cuh"

#include "parameters"

namespace cupyprims::detail {

template <class Dtype>
using ElementOf = typename KeyMap<Dtype, Nans::kLast>::Key;

using Map = KeyMap<Common, Nans::kLast>;
using Key = Widened<Map::Key>;

// The two zeros get one key, and all NaNs the greatest.
template <class Dtype>
__device__ __forceinline__ Key key_of(ElementOf<Dtype> bits) {
  const auto common = cast<Common, Dtype>(bit_cast<typename Dtype::Key>(canonical(Dtype(), bits)));
  return Map::merge_ties(Map::encode(bit_cast<Map::Key>(common), 0));
}

// Whether a query may equal a stored element that has its key. A NaN equals nothing. And where no
// integer dtype holds both, Common has the sign of Stored, and a query may have wrapped.
template <class To = Common, class From = Asked>
__device__ __forceinline__ bool can_match(Key key) {
  if constexpr (Map::kIsFloat) {
    return !Map::is_nan(key);
  } else if constexpr (From::kBits == 64 && From::kSignBit == 0 && To::kSignBit != 0) {
    return top_word(key) >> 31;
  } else if constexpr (From::kSignBit != 0 && To::kSignBit == 0) {
    return !(top_word(key) >> 31);
  } else {
    return true;
  }
}

}  // namespace cupyprims::detail
