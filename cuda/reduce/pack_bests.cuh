// What a thread has found for each element of a pack: the state of columns.cu's inner loop.
#pragma once

#include "reduce/found.cuh"

namespace cupyprims::detail {

template <class Position, class Order = Order,
          bool kInHalves = !kTracksPositions && sizeof(Key) < 4>
class PackBests {
 public:
  __device__ __forceinline__ explicit PackBests(Flip flip) : flip_(flip) {
    for (auto& best : bests_) best = Found<Position>::nothing();
  }

  __device__ __forceinline__ void consider_later(const Pack<Bits>& pack, Position position) {
#pragma unroll
    for (int e = 0; e < kPackSize; ++e) {
      bests_[e].consider_later(Found<Position>::in_pack(pack, e, position, flip_));
    }
  }

  __device__ __forceinline__ void consider(int element, Bits bits, Position position) {
    bests_[element].consider(Found<Position>::of(bits, position, flip_));
  }

  __device__ __forceinline__ Found<Position> operator[](int element) const {
    return bests_[element];
  }

 private:
  const Flip flip_;
  Found<Position> bests_[kPackSize];
};

// Narrow keys without positions stay two to a word, which halves the registers and the
// instructions. A one-byte key is kept in the upper byte of its halfword, and the lower byte is
// ignored.
template <class Position, class Order>
class PackBests<Position, Order, true> {
  using Key = typename Order::Key;
  static constexpr int kPerHalf = 2 / sizeof(Key), kSlack = 16 - 8 * sizeof(Key);

 public:
  __device__ __forceinline__ explicit PackBests(Flip flip) : flip_(flip) {
    for (auto& side : least_) {
      for (u32& halves : side) halves = kAllOnes<u32>;
    }
  }

  __device__ __forceinline__ void consider_later(const Pack<Bits>& pack, Position) {
#pragma unroll
    for (int i = 0; i < kSides; ++i) {
#pragma unroll
      for (int pair = 0; pair < kPackSize / 2; ++pair) {
        const u32 keys = Order::keys_in_word(pack.words[pair / kPerHalf], flip_of(i, flip_));
        least_[i][pair] = __vminu2(least_[i][pair], keys << (kSlack - pair % kPerHalf * 8));
      }
    }
  }

  __device__ __forceinline__ void consider(int element, Bits bits, Position) {
#pragma unroll
    for (int i = 0; i < kSides; ++i) {
      const u32 key_among_ones =
          ~(u32(Key(~Order::key(bits, flip_of(i, flip_)))) << bit_of(element));
      least_[i][pair_of(element)] = __vminu2(least_[i][pair_of(element)], key_among_ones);
    }
  }

  __device__ __forceinline__ Found<Position> operator[](int element) const {
    return Found<Position>::from([&](int i) {
      return typename Found<Position>::Best(Key(least_[i][pair_of(element)] >> bit_of(element)), 0);
    });
  }

 private:
  // A pair is the two elements that lie half a word apart.
  static __device__ __forceinline__ int pair_of(int element) {
    return element / (2 * kPerHalf) * kPerHalf + element % kPerHalf;
  }

  static __device__ __forceinline__ int bit_of(int element) {
    return element / kPerHalf % 2 * 16 + kSlack;
  }

  const Flip flip_;
  u32 least_[kSides][kPackSize / 2];
};

}  // namespace cupyprims::detail
