// The least key in a thread's packs: the inner loop of flat.cu.
//
// At memory bandwidth an H100 has about 18 integer instructions for each 32-bit word, too few to
// unpack narrow elements. They stay in their words and use the two-halfword minimum instead.
#pragma once

#include "common/keys.cuh"
#include "common/pack.cuh"

namespace cupyprims::detail {

// Lowers each half of `least` to the keys in the same half of `word`.
template <class Map>
__device__ __forceinline__ u32 lower_halves(u32 least, u32 word, u32 flip) {
  const u32 lined_up = Map::line_up_word(word, flip);
  if constexpr (Map::kBits == 8) {
    // A halfword is ordered by its high byte, so the low byte is shifted up and compared too.
    return __vimin3_u16x2(least, lined_up, lined_up << 8);
  } else {
    return __viaddmin_u16x2(lined_up, repeated(Map::kRotation), least);
  }
}

// Ties are merged once, at the end: merging keeps the order, so it commutes with the minimum.
template <class Map, int kPacks, class Key = typename Map::Key>
__device__ __forceinline__ Key least_key(const Pack<Key>* packs, Widened<Key> flip) {
  Key least = kAllOnes<Key>;
  if constexpr (sizeof(Key) >= 4) {
#pragma unroll
    for (int i = 0; i < kPacks * Pack<Key>::kSize; ++i) {
      least = lesser(least, Map::encode(packs[i / Pack<Key>::kSize][i % Pack<Key>::kSize], flip));
    }
  } else {
    u32 halves = kAllOnes<u32>;
#pragma unroll
    for (int i = 0; i < kPacks * 4; ++i) {
      halves = lower_halves<Map>(halves, packs[i / 4].words[i % 4], flip);
    }
    least = Key(lesser(halves >> 16, halves & 0xffff) >> (16 - Map::kBits));
  }
  return Map::merge_ties(least);
}

}  // namespace cupyprims::detail
