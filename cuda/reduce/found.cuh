// What a thread has found: a candidate for the minimum, for the maximum, or one for each.
//
// Parameters: Dtype; kSides (1 for one extreme, 2 for both); kNans (first: a NaN wins; last: NaNs
// are skipped); kTracksPositions.
#pragma once

#include "block/candidate.cuh"
#include "block/ranking.cuh"
#include "common/pack.cuh"

#include "parameters"

namespace cupyprims::detail {

using Order = Ranking<Dtype, kNans, kTracksPositions>;
using Bits = Order::Bits;
using Key = Order::Key;
using Flip = Order::Flip;

constexpr int kPackSize = 16 / sizeof(Bits);

// The second side looks the opposite way to the first.
__device__ __forceinline__ Flip flip_of(int side, Flip first) { return side ? ~first : first; }

// Hot loops count positions in a small range, where `Position` can be u16, and `relocate`
// afterwards.
template <class Position, class Order = Ranking<Dtype, kNans, kTracksPositions>>
struct Found {
  using Bits = typename Order::Bits;
  using Key = typename Order::Key;
  using Best = Candidate<Key, Choose<kTracksPositions, Position, NoPosition>>;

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

  static __device__ __forceinline__ Found of(Bits element, Position position, Flip flip) {
    return from([&](int i) { return Best(Order::key(element, flip_of(i, flip)), position); });
  }

  // Narrow elements get their keys a word at a time, which the compiler shares between calls.
  static __device__ __forceinline__ Found in_word(u32 word, int element, Position position,
                                                  Flip flip) {
    return from([&](int i) {
      const u32 keys = Order::keys_in_word(word, flip_of(i, flip));
      return Best(Key(keys >> 8 * sizeof(Key) * element), position);
    });
  }

  static __device__ __forceinline__ Found in_pack(const Pack<Bits>& pack, int element,
                                                  Position position, Flip flip) {
    if constexpr (sizeof(Bits) < 4) {
      constexpr int kPerWord = 4 / sizeof(Bits);
      return in_word(pack.words[element / kPerWord], element % kPerWord, position, flip);
    } else {
      return of(pack[element], position, flip);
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

  // Returns the same elements, at the positions `first + position * step`.
  template <class To>
  __device__ __forceinline__ Found<To> relocate(To first, To step = 1) const {
    return Found<To>::from([&](int i) {
      return typename Found<To>::Best(sides[i].key(), To(first + sides[i].position() * step));
    });
  }
};

}  // namespace cupyprims::detail
