// In a short row, working out a quantile's pick from the count of its numbers costs about as much
// as the sort. But few counts are possible, so a block works out the pick for each, once.
#pragma once

#include "select/picks.cuh"

namespace cupyprims::detail {

struct TabledFraction {
  Fraction fraction;
  const Pick* by_count;  // from a count of 1; null if the table could not hold them
};

__device__ __forceinline__ Pick pick_among(TabledFraction tabled, Position count) {
  return tabled.by_count ? tabled.by_count[count - (count > 0)]
                         : pick_among(tabled.fraction, count);
}

class PickTable {
 public:
  // The whole block calls it, and a barrier must follow.
  __device__ __forceinline__ explicit PickTable(const Job& job) : job_(job) {
    if constexpr (kTakesFractions) {
      __shared__ Pick picks[kThreads];
      const u32 length = u32(job.rows.length), size = length * u32(job.pick_count.value);
      if (size > kThreads) return;
      if (threadIdx.x < size) {
        picks[threadIdx.x] = pick_among(job.picks[threadIdx.x / length], threadIdx.x % length + 1);
      }
      picks_ = picks;
    }
  }

  __device__ __forceinline__ auto operator[](u32 pick) const {
    return tabled(job_.picks[pick], pick);
  }

 private:
  __device__ __forceinline__ Pick tabled(Pick from_host, u32) const { return from_host; }

  __device__ __forceinline__ TabledFraction tabled(Fraction fraction, u32 pick) const {
    return {fraction, picks_ ? picks_ + pick * u32(job_.rows.length) : nullptr};
  }

  const Job& job_;
  const Pick* picks_ = nullptr;
};

}  // namespace cupyprims::detail
