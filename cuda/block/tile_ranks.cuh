// Ranking for a sort that stays on chip, where the limit is shared memory and not registers.
//
// Each warp owns a run of the tile and a counter for every digit. It takes its keys 32 at a time,
// in order, and each gets its rank among the warp's keys of that digit. The counters then become
// the warp's first slot for each digit, and a key's slot is the sum of the two.
//
// Counters have 16 bits, which halves the traffic of clearing and scanning them and spares lookups
// some bank conflicts. Digit d shares its word with d + kPairs: its neighbours would often be
// popular together, and lanes queue up at a word.
#pragma once

#include "common/group.cuh"

namespace cupyprims::detail {

template <int kThreads, int kBits>
class TileRanks {
  static constexpr u32 kWarps = Group<kThreads>::kWarps;
  static constexpr u32 kPairs = 1 << (kBits - 1);
  static constexpr u32 kColumns = greater(kPairs, 4u);

  // The first threads scan this many adjacent pairs each.
  static constexpr u32 kShare = 1 << bits_to_cover((kPairs + kThreads - 1) / kThreads);
  static constexpr u32 kScanners = kPairs / kShare;

  struct alignas(lesser(4 * kShare, 16u)) Share {
    u32 pairs[kShare];
  };

 public:
  struct Storage {
    alignas(16) u32 pairs[kWarps][kColumns];
    u32 warp_sums[Group<kScanners>::kWarps];
  };

  __device__ __forceinline__ TileRanks(Storage& storage, Group<kThreads> self)
      : storage_(storage), self_(self) {}

  __device__ __forceinline__ void clear() const {
    uint4* mine = reinterpret_cast<uint4*>(storage_.pairs[self_.warp()]);
#pragma unroll
    for (u32 first = 0; first < kColumns / 4; first += self_.lanes()) {
      if (first + self_.lane() < kColumns / 4) mine[first + self_.lane()] = {};
    }
    __syncwarp(self_.mask());
  }

  // Returns the rank in the lower half of a word. Stable only if lanes with equal digits are served
  // in lane order, which GPUs do but CUDA does not promise: the caller must check the result.
  __device__ __forceinline__ u32 rank_by_atomic(u32 digit) const {
    return atomicAdd(&pair(digit), 1u << bit_in_pair(digit)) >> bit_in_pair(digit);
  }

  // Stable by construction. The warp must have synchronised since its last atomic.
  __device__ __forceinline__ u32 rank_by_matching(u32 digit) const {
    return self_.take_turns(digit, counter(digit));
  }

  // An atomic takes a turn for each lane at its busiest counter, and matching one for each distinct
  // digit. This guesses that matching is quicker, from a sample of pairs at many distances.
  __device__ __forceinline__ bool has_few_digits(u32 digit) const {
    const bool agrees = digit == __shfl_sync(self_.mask(), digit, self_.lane() / 2);
    return __popc(__ballot_sync(self_.mask(), agrees)) >= 4;  // the first lane always agrees
  }

  // Turns the counts into first slots. The whole block calls it a barrier after ranking, and may
  // look them up a barrier later. Returns true in some thread if the `size` real keys differ in
  // their digit. The counts also hold `filler` keys of padding, whose digit is `filler_digit`.
  __device__ __forceinline__ bool scan(u32 size, u32 filler, u32 filler_digit) const {
    const bool scans = kScanners == kThreads || self_.rank < kScanners;
    Share totals{};
    if (scans) {
#pragma unroll
      for (u32 warp = 0; warp < kWarps; ++warp) add_to(totals, share(warp));
    }

    u32 sum = 0;
    bool varies = false;
    Share slots;
#pragma unroll
    for (u32 i = 0; i < kShare; ++i) {
      slots.pairs[i] = sum;
      sum += totals.pairs[i];
      const bool has_filler = self_.rank * kShare + i == filler_digit % kPairs;
      const u32 keys = totals.pairs[i] - (has_filler ? filler << bit_in_pair(filler_digit) : 0);
      varies |= keys != 0 && keys != size && keys != size << 16;
    }

    // Both halves are summed at once. The upper digits then come after all the lower ones.
    const auto [before, total] = self_.exclusive_sum(sum, storage_.warp_sums);
    if (scans) {
#pragma unroll
      for (u32& pair : slots.pairs) pair += before + (total << 16);
#pragma unroll
      for (u32 warp = 0; warp < kWarps; ++warp) {
        const Share counts = share(warp);
        share(warp) = slots;
        add_to(slots, counts);
      }
    }
    return varies;
  }

  __device__ __forceinline__ u32 first_slot(u32 digit) const { return counter(digit); }

 private:
  static __device__ __forceinline__ u32 bit_in_pair(u32 digit) { return digit / kPairs * 16; }

  __device__ __forceinline__ u32& pair(u32 digit) const {
    return storage_.pairs[self_.warp()][digit % kPairs];
  }

  __device__ __forceinline__ u16& counter(u32 digit) const {
    return reinterpret_cast<u16*>(&pair(digit))[digit / kPairs];
  }

  __device__ __forceinline__ Share& share(u32 warp) const {
    return reinterpret_cast<Share*>(storage_.pairs[warp])[self_.rank];
  }

  static __device__ __forceinline__ void add_to(Share& sums, Share counts) {
#pragma unroll
    for (u32 i = 0; i < kShare; ++i) sums.pairs[i] += counts.pairs[i];
  }

  Storage& storage_;
  const Group<kThreads> self_;
};

}  // namespace cupyprims::detail
