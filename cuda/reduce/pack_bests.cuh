// What a thread has found for each element of a pack: the state of columns.cu's inner loop.
#pragma once

#include "reduce/found.cuh"

namespace cupyprims::detail {

template <class Place, class Order = Order, bool kInHalves = !kTracksPlaces && sizeof(Key) < 4>
class PackBests {
 public:
  __device__ __forceinline__ PackBests() {
    for (auto& best : bests_) best = Found<Place>::nothing();
  }

  __device__ __forceinline__ void consider_later(const Pack<Bits>& pack, Place place) {
#pragma unroll
    for (int e = 0; e < kPackSize; ++e) {
      bests_[e].consider_later(Found<Place>::in_pack(pack, e, place));
    }
  }

  __device__ __forceinline__ void consider(int element, Bits bits, Place place) {
    bests_[element].consider(Found<Place>::of(bits, place));
  }

  __device__ __forceinline__ Found<Place> operator[](int element) const { return bests_[element]; }

 private:
  Found<Place> bests_[kPackSize];
};

// Narrow keys without places stay two to a word, which halves the registers and the instructions.
// A byte sits at the top of its half, above bits that do not matter.
template <class Place, class Order>
class PackBests<Place, Order, true> {
  using Key = typename Order::Key;
  static constexpr int kPerHalf = 2 / sizeof(Key), kSlack = 16 - 8 * sizeof(Key);

 public:
  __device__ __forceinline__ PackBests() {
    for (auto& side : least_) {
      for (u32& halves : side) halves = kAllOnes<u32>;
    }
  }

  __device__ __forceinline__ void consider_later(const Pack<Bits>& pack, Place) {
#pragma unroll
    for (int i = 0; i < kSides; ++i) {
#pragma unroll
      for (int pair = 0; pair < kPackSize / 2; ++pair) {
        const u32 keys = Order::keys_in_word(pack.words[pair / kPerHalf], side_of(i));
        least_[i][pair] = __vminu2(least_[i][pair], keys << (kSlack - pair % kPerHalf * 8));
      }
    }
  }

  __device__ __forceinline__ void consider(int element, Bits bits, Place) {
#pragma unroll
    for (int i = 0; i < kSides; ++i) {
      const u32 key_among_ones = ~(u32(Key(~Order::key(bits, side_of(i)))) << bit_of(element));
      least_[i][pair_of(element)] = __vminu2(least_[i][pair_of(element)], key_among_ones);
    }
  }

  __device__ __forceinline__ Found<Place> operator[](int element) const {
    return Found<Place>::from([&](int i) {
      return typename Found<Place>::Best(Key(least_[i][pair_of(element)] >> bit_of(element)), 0);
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

  u32 least_[kSides][kPackSize / 2];
};

}  // namespace cupyprims::detail
