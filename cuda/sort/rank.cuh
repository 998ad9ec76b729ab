// Ranking for a pass over long rows: giving each key of a tile its slot in digit order. Counting
// comes first, so that no key's rank has to wait in a register.
//
// Each warp owns a run of the tile and a counter for every digit. Once the counters hold the warp's
// first slot for each digit, the warp ranks its keys 32 at a time, in input order.
#pragma once

#include "common/group.cuh"
#include "sort/job.cuh"

namespace cupyprims::detail {

// With `kHasSpares`, each lane also has a spare digit, which no tile's count includes.
template <int kWarps, bool kHasSpares = false>
class DigitCounters {
 public:
  static_assert(kWarps * kLanes >= kDigits, "thread d looks after digit d");

  __device__ __forceinline__ void clear() {
#pragma unroll
    for (u32 i = 0; i < kDigits / 4; i += kLanes) {
      reinterpret_cast<uint4*>(counters_[warp_id()])[i + lane_id()] = {};
    }
    __syncwarp();
  }

  __device__ __forceinline__ void count(u32 digit) { atomicAdd(&counter(digit), 1u); }

  // Returns the tile's count of digit d in thread d. A barrier must come between counting and this.
  __device__ __forceinline__ u32 total() const {
    u32 sum = 0;
    if (threadIdx.x < kDigits) {
#pragma unroll
      for (int warp = 0; warp < kWarps; ++warp) sum += counters_[warp][column(threadIdx.x)];
    }
    return sum;
  }

  // Turns the counts into first slots, and returns digit d's in thread d. Every thread calls it,
  // and ranking may start a barrier later. The upper half of `total` is summed too, for the caller.
  __device__ __forceinline__ u32 scan(u32 total) {
    const u32 first_slot = self().exclusive_sum(total, warp_sums_).before;
    if (threadIdx.x < kDigits) {
      u32 slot = u16(first_slot);
#pragma unroll
      for (int warp = 0; warp < kWarps; ++warp) {
        const u32 count = counters_[warp][column(threadIdx.x)];
        counters_[warp][column(threadIdx.x)] = slot;
        slot += count;
      }
    }
    return first_slot;
  }

  __device__ __forceinline__ u32 next_slot(u32 digit) { return counter(digit); }

  // This is one instruction. It is stable only if lanes with equal digits are served in lane order,
  // which GPUs do but CUDA does not promise: the caller must check the result.
  __device__ __forceinline__ u32 rank_by_atomic(u32 digit) {
    return atomicAdd(&counter(digit), 1u);
  }

  // Lanes with equal digits queue at their counter. So the tile's most common digit is ranked by a
  // ballot instead, with its next slot in a register. The caller must check this result too.
  __device__ __forceinline__ u32 rank_around(u32 digit, u32 common_digit, u32& common_slot) {
    const u32 common_lanes = __ballot_sync(kAllLanes, digit == common_digit);
    u32 slot = common_slot + self().count_earlier(common_lanes);
    common_slot += __popc(common_lanes);
    if (digit != common_digit) slot = rank_by_atomic(digit);
    return slot;
  }

  // The same without a branch, which is quicker. An item that is not ranked must have the spare
  // digit.
  __device__ __forceinline__ u32 rank_around_with_spares(u32 digit, u32 common_digit,
                                                         u32& common_slot) {
    const bool is_common = digit == common_digit;
    const u32 common_lanes = __ballot_sync(kAllLanes, is_common);
    const u32 slot = rank_by_atomic(is_common ? spare_digit() : digit);
    const u32 ballot_slot = common_slot + self().count_earlier(common_lanes);
    common_slot += __popc(common_lanes);
    return is_common ? ballot_slot : slot;
  }

  static __device__ __forceinline__ u32 spare_digit() { return kDigits + lane_id(); }

  // Stable by construction, but slow where the digits are many.
  __device__ __forceinline__ u32 rank_by_matching(u32 digit) {
    return self().take_turns(digit, counter(digit));
  }

 private:
  static __device__ __forceinline__ Group<kWarps * kLanes> self() { return {threadIdx.x}; }

  // Skewed keys favour digits that differ in one high bit. This puts those in different banks.
  static __device__ __forceinline__ u32 column(u32 digit) { return digit ^ digit >> 5; }

  __device__ __forceinline__ u32& counter(u32 digit) { return counters_[warp_id()][column(digit)]; }

  alignas(16) u32 counters_[kWarps][kDigits + kLanes * kHasSpares];
  u32 warp_sums_[kDigits / kLanes];
};

}  // namespace cupyprims::detail
