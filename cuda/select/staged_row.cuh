// Selection among keys that one block holds in shared memory: a whole row, or a sample of one.
#pragma once

#include "common/pack.cuh"
#include "select/search.cuh"
#include "select/source.cuh"

namespace cupyprims::detail {

// The whole block calls each function.
class StagedRow {
 public:
  // Stages `row.key_of(read(index))`. `packs` has room for a pack beyond the last whole one. With
  // `reads_words`, `read` gives the row's own keys, which are narrow and come a word at a time.
  template <class Read>
  __device__ __forceinline__ StagedRow(const Row& row, u32 length, Searcher& searcher, uint4* packs,
                                       Read read, bool reads_words = false)
      : keys(reinterpret_cast<Key*>(packs)), length_(length), searcher_(searcher) {
    using Part = Stripe<Key, kThreads, kItems>;
    Extent own;
    const u32 in_words = kKeysInWord > 1 && reads_words ? stage_words(row, own) : 0;
    for (u32 start = in_words; start < length; start += Part::kTile) {
      Part part(start, length, read);
      part.for_each([&](int i) {
        const WideKey key = row.key_of(Key(part.items[i]));
        keys[part.index(i)] = Key(key);
        own.include(key);
      });
    }
    searcher.reset();
    // Filler has the greatest key, and loses ties because it comes last.
    if (threadIdx.x < kPackSize) keys[length + threadIdx.x] = kAllOnes<Key>;
    own_least_ = own.least;
    extent_ = own.of_block();
  }

  Key* const keys;

  // Calls `visit(key, index)`, for some filler too. It may skip keys that are greater than `most`.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit, WideKey most = kAllOnes<WideKey>) const {
#pragma unroll 2
    for (u32 first = threadIdx.x * kPackSize; first < length_; first += kThreads * kPackSize) {
      const auto pack = bit_cast<Pack<Key>>(*reinterpret_cast<const uint4*>(keys + first));
      if (kKeysInWord > 1 && least_in(pack) > most) continue;
#pragma unroll
      for (int i = 0; i < kPackSize; ++i) visit(WideKey(pack[i]), first + i);
    }
  }

  __device__ __forceinline__ bool has_nans() const { return Map::is_nan(Key(extent_.greatest)); }

  __device__ __forceinline__ u32 count_nans() const {
    __shared__ u32 warp_sums[kWarps];
    if (!has_nans()) return 0;
    u32 numbers = 0;
    for_each([&](WideKey key, u32) { numbers += !Map::is_nan(Key(key)); });
    return length_ - Group<kThreads>{threadIdx.x}.exclusive_sum(numbers, warp_sums).total;
  }

  __device__ __forceinline__ Neighbours neighbours_at(u32 rank) const {
    const auto search = search_keys(rank);
    if (!search.is_cut()) return {search.high, search.high};
    Extent gaps;
    for_each([&](WideKey key, u32) { gaps.include(search.high - key); });
    __syncthreads();  // the search may have had no round, and so no barrier
    return Neighbours::of(search, gaps.of_block());
  }

  __device__ __forceinline__ bool is_in_order() const {
    bool descends = false;
    for (u32 i = threadIdx.x; i < length_; i += kThreads) descends |= keys[i] > keys[i + 1];
    return !__syncthreads_or(descends);
  }

  // This search ends at a cut just after the rank, or in a run of equal keys.
  __device__ __forceinline__ Search<WideKey> search_keys(u32 rank) const {
    const Search<WideKey> all{extent_.least, extent_.greatest, rank, length_};
    return searcher_.narrow(all, [&](auto bins) {
      for_each([&](WideKey key, u32) { bins.count(key); });
      return searcher_.take_counts();
    });
  }

  // Searches only the least key of each thread. The result is an upper bound for that rank's key.
  __device__ __forceinline__ Search<WideKey> search_minima(u32 rank) const {
    const Search<WideKey> all{extent_.least, extent_.greatest, rank, kThreads};
    return searcher_.narrow(all, [&](auto bins) {
      bins.count(own_least_);
      return searcher_.take_counts();
    });
  }

  // This search goes on through equal keys by their indices, so it always ends at a cut.
  __device__ __forceinline__ Search<Entry> search_entries(u32 rank) const {
    const auto by_key = search_keys(rank);
    const auto by_index =
        searcher_.narrow(Search<u32>{0, length_ - 1, by_key.rank, by_key.count}, [&](auto bins) {
          for_each([&](WideKey key, u32 index) {
            if (key == by_key.low) bins.count(index);
          });
          return searcher_.take_counts();
        });
    return {entry_of(by_key.low, by_index.low), entry_of(by_key.high, by_index.high), by_index.rank,
            by_index.count};
  }

 private:
  static constexpr int kPackSize = Pack<Key>::kSize;

  static __device__ __forceinline__ u16 least_in(const Pack<Key>& narrow) {
    u32 least = kAllOnes<u32>;
#pragma unroll
    for (int i = 0; i < kPackSize / 2; ++i) least = __vminu2(least, pair_in<Key>(narrow.words, i));
    return lesser(u16(least), u16(least >> 16));
  }

  // Returns how many keys it has staged. It takes only whole tiles: in a part of one, each shift
  // would hold up the next load.
  __device__ __forceinline__ u32 stage_words(const Row& row, Extent& own) const {
    const u32 lead = reinterpret_cast<u64>(row.keys) % 4;
    const u32* const words =
        reinterpret_cast<const u32*>(reinterpret_cast<const u8*>(row.keys) - lead);
    using Part = Stripe<u32, kThreads, kItems>;
    if (length_ < (Part::kTile + 1) * kKeysInWord) return 0;
    // After a lead, each word takes bytes from the next.
    const u32 count = (length_ / kKeysInWord - (lead > 0)) / Part::kTile * Part::kTile;

    u32 least = kAllOnes<u32>, greatest = 0;
    for (u32 start = 0; start < count; start += Part::kTile) {
      Part part(start, start + Part::kTile, [&](u64 i) {
        return __funnelshift_r(__ldg(words + i), lead ? __ldg(words + i + 1) : 0, 8 * lead);
      });
      part.for_each([&](int i) {
        const u32 word = row.keys_in_word(part.items[i]);
        reinterpret_cast<u32*>(keys)[part.index(i)] = word;
#pragma unroll
        for (int j = 0; j < kKeysInWord / 2; ++j) {
          least = __vminu2(least, pair_in<Key>(&word, j));
          greatest = __vmaxu2(greatest, pair_in<Key>(&word, j));
        }
      });
    }
    own = {lesser(u16(least), u16(least >> 16)), greater(u16(greatest), u16(greatest >> 16))};
    return count * kKeysInWord;
  }

  const u32 length_;
  Searcher& searcher_;
  Extent extent_;
  WideKey own_least_;
};

}  // namespace cupyprims::detail
