// Ranking: giving each key of a tile its slot in digit order.
//
// Each warp owns a run of the tile and a counter for every digit. Once the counters hold the warp's
// first slot for each digit, the warp ranks its keys 32 at a time, in input order.
#pragma once

#include "common/group.cuh"

namespace cupyprims::detail {

template <int kThreads, int kBits>
class DigitCounters {
  static constexpr u32 kWarps = Group<kThreads>::kWarps;
  static constexpr u32 kDigits = 1 << kBits;
  static constexpr u32 kColumns = greater(kDigits, 4u);

 public:
  static constexpr u32 kNoDigit = kDigits;
  // Thread t looks after this many digits, from t * kShare.
  static constexpr int kShare = (kDigits + kThreads - 1) / kThreads;

  struct Storage {
    alignas(16) u32 counters[kWarps][kColumns];
    u32 warp_sums[Group<(kDigits + kShare - 1) / kShare>::kWarps];
    u32 most_common;  // count << kBits | digit, or 0 if no digit is common
  };

  // The tile's counts of the digits that a thread looks after.
  struct Totals {
    u32 of[kShare];
  };

  __device__ __forceinline__ DigitCounters(Storage& storage, Group<kThreads> self)
      : storage_(storage), self_(self) {}

  __device__ __forceinline__ void clear() const {
    uint4* mine = reinterpret_cast<uint4*>(storage_.counters[self_.warp()]);
#pragma unroll
    for (u32 first = 0; first < kColumns / 4; first += self_.lanes()) {
      if (first + self_.lane() < kColumns / 4) mine[first + self_.lane()] = {};
    }
    if (self_.rank == 0) storage_.most_common = 0;
    __syncwarp(self_.mask());
  }

  __device__ __forceinline__ void count(u32 digit) const { atomicAdd(&counter(digit), 1u); }

  // Call it a barrier after counting.
  __device__ __forceinline__ Totals totals() const {
    Totals totals{};
    for_each_own_digit([&](int i, u32 digit) {
#pragma unroll
      for (u32 warp = 0; warp < kWarps; ++warp) totals.of[i] += counter(digit, warp);
    });
    return totals;
  }

  // Turns the counts into first slots, and returns that of the thread's first digit. A digit with
  // `common_count` keys is common. The whole block calls it, and may rank a barrier later.
  __device__ __forceinline__ u32 scan(const Totals& totals, u32 common_count) const {
    u32 sum = 0, most_common = 0;
    for_each_own_digit([&](int i, u32 digit) {
      sum += totals.of[i];
      most_common = greater(most_common, totals.of[i] << kBits | digit);
    });
    if (most_common >> kBits >= common_count) atomicMax(&storage_.most_common, most_common);

    const u32 first_slot = self_.exclusive_sum(sum, storage_.warp_sums);
    u32 slot = first_slot;
    for_each_own_digit([&](int, u32 digit) {
#pragma unroll
      for (u32 warp = 0; warp < kWarps; ++warp) {
        const u32 count = counter(digit, warp);
        counter(digit, warp) = slot;
        slot += count;
      }
    });
    return first_slot;
  }

  // The most common digit, or `otherwise` if none is common.
  __device__ __forceinline__ u32 common_digit(u32 otherwise = kNoDigit) const {
    return storage_.most_common ? storage_.most_common % kDigits : otherwise;
  }

  // Calls `use` with a function from a digit to its next slot, which the whole warp must call.
  //
  // That is stable only if lanes with equal digits are served in lane order, which GPUs do but CUDA
  // does not promise: the caller must check the result.
  template <class Use>
  __device__ __forceinline__ void rank_by_atomics(u32 common, Use use) const {
    if (common == kNoDigit) return use([&](u32 digit) { return take_slot(digit); });

    // Equal digits queue up at their counter, so one that many lanes hold takes a ballot instead.
    u32 common_slot = counter(common);
    use([&](u32 digit) {
      const u32 common_lanes = __ballot_sync(self_.mask(), digit == common);
      u32 slot = common_slot + self_.count_earlier(common_lanes);
      common_slot += __popc(common_lanes);
      if (digit != common) slot = atomicAdd(&counter(digit), 1u);
      return slot;
    });
  }

  // Stable by construction, but tens of instructions. A rolled loop keeps this cold path small.
  __device__ __forceinline__ u32 rank_by_ballots(u32 digit) const {
    u32 peers = self_.mask();
#pragma unroll 1
    for (u32 bit = 1; bit < kDigits; bit *= 2) {
      const u32 lanes = __ballot_sync(self_.mask(), digit & bit);
      peers &= digit & bit ? lanes : ~lanes;
    }
    const u32 earlier = self_.count_earlier(peers);
    const u32 first_slot = counter(digit);
    __syncwarp(self_.mask());
    if (earlier == 0) counter(digit) = first_slot + __popc(peers);
    __syncwarp(self_.mask());
    return first_slot + earlier;
  }

 private:
  __device__ __forceinline__ u32 take_slot(u32 digit) const {
    return atomicAdd(&counter(digit), 1u);
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_own_digit(Visit visit) const {
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      const u32 digit = self_.rank * kShare + i;
      if (kDigits % kThreads == 0 || digit < kDigits) visit(i, digit);
    }
  }

  // Skewed keys favour digits that differ in one high bit. Unshuffled, those would share a bank.
  __device__ __forceinline__ u32& counter(u32 digit, u32 warp) const {
    return storage_.counters[warp][digit ^ digit >> 5];
  }

  __device__ __forceinline__ u32& counter(u32 digit) const { return counter(digit, self_.warp()); }

  Storage& storage_;
  const Group<kThreads> self_;
};

}  // namespace cupyprims::detail
