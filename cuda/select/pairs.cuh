// Keys of one or two bytes, two to a word. Instructions limit a selection of those, not memory, and
// one instruction compares both halves of a word.
#pragma once

#include "block/ranking.cuh"
#include "common/order.cuh"

namespace cupyprims::detail {

constexpr u32 kOneInEach = 0x10001;

// Returns 1 in each half that is greater than the bound, and otherwise 0.
__device__ __forceinline__ u32 halves_above(u32 pair, u16 bound) {
  return __viaddmin_u16x2(__vmaxu2(pair, repeated(bound)), repeated(u16(-bound)), kOneInEach);
}

// Returns keys `2 * number` and `2 * number + 1` of some words, each in a half.
template <class Key>
__device__ __forceinline__ u32 pair_in(const u32* words, int number) {
  if (sizeof(Key) == 2) return words[number];
  return __byte_perm(words[number / 2], 0, number % 2 ? 0x4342 : 0x4140);
}

// `order.encode` of all the elements in a word, and `merge_ties` if asked.
template <bool kMergesTies, class Dtype>
__device__ __forceinline__ u32 encode_word(const Order<Dtype>& order, u32 word) {
  using Unmerged = Ranking<Dtype, Nans::kLast, false>;
  static_assert(!(kMergesTies && Dtype::kIsFloat), "such floats come as `AnyReal`");
  return Unmerged::keys_in_word(word, repeated(typename Dtype::Key(order.flip)));
}

template <bool kMergesTies>
__device__ __forceinline__ u32 encode_word(const Order<AnyReal<u16>>& floats, u32 word) {
  const u16 magnitude = floats.magnitude, nans = floats.nans_per_sign;
  const u32 lined_up = word ^ (word >> 15 & kOneInEach) * magnitude ^ repeated(u16(floats.flip));
  const u32 keys = __viaddmin_u16x2(lined_up, repeated(u16(-nans)), kAllOnes<u32>);
  if (!kMergesTies) return keys;
  const u32 first_zeros = kOneInEach - __vminu2(keys ^ repeated(u16(magnitude - nans)), kOneInEach);
  return (keys + first_zeros) | halves_above(keys, ~(2 * nans)) * 0xffff;
}

}  // namespace cupyprims::detail
