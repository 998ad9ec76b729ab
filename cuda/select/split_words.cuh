// `split` for keys of one or two bytes, which takes them a word at a time. It serves the goals that
// keep few of them.
#pragma once

#include "select/split.cuh"

namespace cupyprims::detail {

// A thread's 32 keys of a whole tile that starts on a word. In a mask, the keys of pair number `i`
// have the bits `i` and `i + 16`.
class WordStripe {
  static constexpr int kPairs = 16, kWords = 2 * kPairs / kKeysInWord;

 public:
  static constexpr u32 kTile = 2 * kPairs * kThreads;

  __device__ __forceinline__ WordStripe(const Row& row, u64 start) : start_(start) {
    const u32* const own = reinterpret_cast<const u32*>(row.keys + start) + threadIdx.x;
#pragma unroll
    for (int i = 0; i < kWords; ++i) words_[i] = own[i * kThreads];
#pragma unroll
    for (u32& word : words_) word = row.keys_in_word(word);
  }

  // Whether the entries of a tile compare with this one by their keys alone.
  static __device__ __forceinline__ bool is_uncut_by(Entry entry, u64 start) {
    return Position(entry) <= start || Position(entry) >= start + kTile;
  }

  // Returns a mask. The entry must not cut the tile.
  __device__ __forceinline__ u32 not_below(Entry entry) const {
    const u32 least = key_in(entry) + (Position(entry) > start_);
    return least ? above(least - 1) : kAllOnes<u32>;
  }

  __device__ __forceinline__ u32 nans() const {
    u32 greatest = 0;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) greatest = __vmaxu2(greatest, pair_in<Key>(words_, i));
    constexpr u16 kLastNumber = u16(~(2 * Map::kNansPerSign));
    return Map::kIsFloat && halves_above(greatest, kLastNumber) ? above(kLastNumber) : 0;
  }

  __device__ __forceinline__ u64 position_of(u32 bit) const {
    const u32 key = bit % kPairs * 2 + bit / kPairs;
    return start_ +
           ((key / kKeysInWord * kThreads + threadIdx.x) * kKeysInWord + key % kKeysInWord);
  }

 private:
  __device__ __forceinline__ u32 above(u16 bound) const {
    u32 mask = 0;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) mask += halves_above(pair_in<Key>(words_, i), bound) << i;
    return mask;
  }

  const u64 start_;
  u32 words_[kWords];
};

// Returns false, having done nothing, if the bracket cuts through the tile's ties.
template <class Elements, class Keep>
__device__ __forceinline__ bool split_words(const Row& row, const Elements& source, u64 start,
                                            Bracket bracket, Position rank, Cursors& cursors,
                                            Keep keep) {
  const WordStripe stripe(row, start);
  const Entry beyond = bracket.high + 1;
  if (!stripe.is_uncut_by(bracket.low, start) || !stripe.is_uncut_by(beyond, start)) return false;
  const u32 not_below = stripe.not_below(bracket.low);
  const u32 members[kSides] = {~not_below, not_below & ~stripe.not_below(beyond),
                               kIsStatistic ? stripe.nans() : 0};
  write_sparse_sides(row, members, reserve<kThreads>(cursors, members), {}, rank, keep,
                     [&](int bit) { return source[stripe.position_of(bit)]; });
  return true;
}

}  // namespace cupyprims::detail
