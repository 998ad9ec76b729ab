// A histogram with more bins than shared memory may hold.
//
// The bins are cut into windows, and a block counts one window of one part of the keys. The blocks
// of a part are neighbours and run in step, so all but the first find its keys in the L2 cache.
#pragma once

#include "common/axes.cuh"
#include "common/collectives.cuh"

namespace cupyprims::detail {

struct Windows {
  Divisor<u32> count;
  u64 bins;   // in each window
  u64 parts;  // into which the keys are divided
};

template <int kThreads>
class BlockHistogram {
 public:
  // The whole block constructs it. `block` is its number among those that share the keys. An extra
  // counter takes the keys of other windows, which is cheaper than a branch.
  __device__ __forceinline__ BlockHistogram(u32* counters, const Windows& windows, u32 block)
      : counters_(counters), bins_(u32(windows.bins)) {
    const auto [own_part, window] = windows.count.divide(block);
    part = own_part;
    first_bin = window * bins_;
    for (u32 i = threadIdx.x; i < bins_; i += kThreads) counters[i] = 0;
    __syncthreads();
  }

  u32 part, first_bin;

  __device__ __forceinline__ void count(u32 bin) const {
    atomicAdd(&counters_[lesser(bin - first_bin, bins_)], 1u);
  }

  // Adds each bin's count to `total_of(bin)`. The whole block calls it.
  template <class TotalOf>
  __device__ __forceinline__ void flush(TotalOf total_of) const {
    __syncthreads();
    for (u32 i = threadIdx.x; i < bins_; i += kThreads) {
      if (const u32 count = counters_[i]) {
        auto& total = total_of(first_bin + i);
        atomicAdd(&total, decltype(+total)(count));
      }
    }
  }

 private:
  u32* const counters_;
  const u32 bins_;
};

// One block replaces counts with the sums of those before them. A warp takes one run of the bins.
template <int kThreads, class Offset>
__device__ __forceinline__ void counts_to_starts(Offset* counts, u32 bins) {
  constexpr u32 kWarps = kThreads / kLanes, kBatch = 8;  // loads that are in flight together
  __shared__ Offset warp_sums[kWarps];
  const u32 run = (bins + kThreads - 1) / kThreads * kLanes;
  const u32 first = warp_id() * run, end = lesser(first + run, bins);

  Offset sum = 0;
#pragma unroll kBatch
  for (u32 bin = first + lane_id(); bin < end; bin += kLanes) sum += counts[bin];
  sum = warp_inclusive_sum(sum, lane_id());
  if (lane_id() == kLanes - 1) warp_sums[warp_id()] = sum;
  __syncthreads();

  Offset before = 0;
  for (u32 warp = 0; warp < warp_id(); ++warp) before += warp_sums[warp];
  for (u32 batch = first; batch < end; batch += kBatch * kLanes) {
    const auto bin = [&](u32 i) { return batch + i * kLanes + lane_id(); };
    Offset own[kBatch];
#pragma unroll
    for (u32 i = 0; i < kBatch; ++i) own[i] = bin(i) < end ? counts[bin(i)] : 0;
#pragma unroll
    for (u32 i = 0; i < kBatch; ++i) {
      const Offset through = before + warp_inclusive_sum(own[i], lane_id());
      before = __shfl_sync(kAllLanes, through, kLanes - 1);
      if (bin(i) < end) counts[bin(i)] = through - own[i];
    }
  }
  __syncthreads();
}

}  // namespace cupyprims::detail
