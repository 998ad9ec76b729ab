// The least key so far, and the first position where it occurs.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

// Takes the position's role in a search for values alone.
struct NoPosition {
  __device__ __forceinline__ NoPosition(u64) {}
};

template <class T>
__device__ __forceinline__ T all_ones() {
  Words<T> ones;
  for (u32& word : ones.words) word = kAllOnes<u32>;
  return bit_cast<T>(ones);
}

// A search starts from `worst()`: the greatest key, at position zero. It needs no flag for "nothing
// yet", because that key wins only if every element has it, and then position zero is the answer.
//
// `consider_later` is `consider` for a candidate whose position is known to come later.
template <class Key, class Position, bool kFitsWord = sizeof(Key) <= 2 && sizeof(Position) == 2>
class alignas(sizeof(Key) > 4 || sizeof(Position) > 4 ? 16 : 8) Candidate {
 public:
  Candidate() = default;
  __device__ __forceinline__ Candidate(Widened<Key> key, Position position)
      : key_(key), place_(position) {}
  static __device__ __forceinline__ Candidate worst() { return {all_ones<Widened<Key>>(), 0}; }

  __device__ __forceinline__ Key key() const { return key_; }
  __device__ __forceinline__ Position position() const { return place_; }

  __device__ __forceinline__ bool beats(Candidate other) const {
    if constexpr (sizeof(key_) == 4 && sizeof(place_) == 4) {
      return (u64(key_) << 32 | place_) < (u64(other.key_) << 32 | other.place_);
    } else {
      return key_ < other.key_ || (key_ == other.key_ && place_ < other.place_);
    }
  }

  __device__ __forceinline__ void consider(Candidate other) {
    if (other.beats(*this)) *this = other;
  }

  __device__ __forceinline__ void consider_later(Candidate other) {
    if (other.key_ < key_) *this = other;
  }

 private:
  Widened<Key> key_;
  Widened<Position> place_;
};

// A narrow key and a 16-bit position share a word, key on top, so one minimum compares both.
template <class Key>
class Candidate<Key, u16, true> {
 public:
  Candidate() = default;
  __device__ __forceinline__ Candidate(u32 key, u16 position) : word_(key << kShift | position) {}
  static __device__ __forceinline__ Candidate worst() { return {kAllOnes<Key>, 0}; }

  __device__ __forceinline__ Key key() const { return word_ >> kShift; }
  __device__ __forceinline__ u16 position() const { return word_; }
  __device__ __forceinline__ void consider(Candidate other) { word_ = lesser(word_, other.word_); }
  __device__ __forceinline__ void consider_later(Candidate other) { consider(other); }

 private:
  static constexpr int kShift = 32 - 8 * sizeof(Key);
  u32 word_;
};

template <class Key>
class Candidate<Key, NoPosition, false> {
 public:
  Candidate() = default;
  __device__ __forceinline__ Candidate(Widened<Key> key, NoPosition) : key_(key) {}
  static __device__ __forceinline__ Candidate worst() { return {kAllOnes<Key>, 0}; }

  __device__ __forceinline__ Key key() const { return key_; }
  __device__ __forceinline__ u32 position() const { return 0; }
  __device__ __forceinline__ void consider(Candidate other) { key_ = lesser(key_, other.key_); }
  __device__ __forceinline__ void consider_later(Candidate other) { consider(other); }

 private:
  Widened<Key> key_;
};

}  // namespace cupyprims::detail
