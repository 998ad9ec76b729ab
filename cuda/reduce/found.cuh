// What a thread has found: a candidate for the minimum, for the maximum, or one for each.
//
// Parameters: Dtype, kFindsMin, kFindsMax, kNans (first: a NaN wins; last: NaNs are skipped),
// kTracksPlaces.
#pragma once

#include "common/pack.cuh"
#include "reduce/candidate.cuh"
#include "reduce/ranking.cuh"

#include "parameters"

namespace cupyprims::detail {

using Order = Ranking<Dtype, kNans, kTracksPlaces>;
using Bits = Order::Bits;
using Key = Order::Key;

constexpr int kSides = kFindsMin + kFindsMax;
constexpr int kPackSize = 16 / sizeof(Bits);

__device__ __forceinline__ constexpr Side side_of(int i) {
  return i == 0 && kFindsMin ? Side::kMin : Side::kMax;
}

// Hot loops count places in a small range, where `Place` can be u16, and `relocate` afterwards.
template <class Place, class Order = Ranking<Dtype, kNans, kTracksPlaces>>
struct Found {
  using Bits = typename Order::Bits;
  using Key = typename Order::Key;
  using Best = Candidate<Key, Choose<kTracksPlaces, Place, Nowhere>>;

  Best sides[kSides];

  template <class Make>
  static __device__ __forceinline__ Found from(Make make_side) {
    Found found;
#pragma unroll
    for (int i = 0; i < kSides; ++i) found.sides[i] = make_side(i);
    return found;
  }

  static __device__ __forceinline__ Found nothing() {
    return from([](int) { return Best::worst(); });
  }

  static __device__ __forceinline__ Found of(Bits element, Place place) {
    return from([&](int i) { return Best(Order::key(element, side_of(i)), place); });
  }

  // Narrow elements get their keys a word at a time, which the compiler shares between calls.
  static __device__ __forceinline__ Found in_word(u32 word, int element, Place place) {
    return from([&](int i) {
      const u32 keys = Order::keys_in_word(word, side_of(i));
      return Best(Key(keys >> 8 * sizeof(Key) * element), place);
    });
  }

  static __device__ __forceinline__ Found in_pack(const Pack<Bits>& pack, int element,
                                                  Place place) {
    if constexpr (sizeof(Bits) < 4) {
      constexpr int kPerWord = 4 / sizeof(Bits);
      return in_word(pack.words[element / kPerWord], element % kPerWord, place);
    } else {
      return of(pack[element], place);
    }
  }

  __device__ __forceinline__ void consider(const Found& other) {
#pragma unroll
    for (int i = 0; i < kSides; ++i) sides[i].consider(other.sides[i]);
  }

  __device__ __forceinline__ void consider_later(const Found& other) {
#pragma unroll
    for (int i = 0; i < kSides; ++i) sides[i].consider_later(other.sides[i]);
  }

  // The same elements, at the places `first + place * step`.
  template <class To>
  __device__ __forceinline__ Found<To> relocate(To first, To step = 1) const {
    return Found<To>::from([&](int i) {
      return typename Found<To>::Best(sides[i].key(), To(first + sides[i].place() * step));
    });
  }
};

}  // namespace cupyprims::detail
