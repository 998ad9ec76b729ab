// The first kernel of a sort of long rows: counts the digits of every pass in one read of the keys.
//
// Each block keeps kCopies of every counter side by side and a lane uses its own copy, so with 32
// copies no two lanes meet in a bank, whatever the keys are. A row's last block turns its counts
// into start offsets and marks the digits that vary: the others need no pass. Deciding here keeps
// the host from waiting.
//
// Parameters: Dtype, Offset, kMergesTies, kThreads, kPacks (for each thread and tile), kCopies and
// kBlocksPerSm.
#include "block/stream.cuh"
#include "common/collectives.cuh"
#include "common/complex_keys.cuh"
#include "sort/job.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;
using Histogram = RowHistogram<Key, Offset>;

constexpr int kPasses = Map::kBits / kDigitBits;

struct Counters {
  u32 copies[kPasses * kDigits][kCopies];

  __device__ __forceinline__ void clear() {
    for (u32 i = threadIdx.x; i < sizeof(copies) / 16; i += kThreads) {
      reinterpret_cast<uint4*>(copies)[i] = {};
    }
  }

  __device__ __forceinline__ void count(Key bits, const Job& job) {
    Key key = Map::encode(bits, Key(job.flip));
    if constexpr (kMergesTies) key = Map::merge_ties(key);
    if constexpr (!Map::kIsFloat) key = Key(key & job.range_mask) >> u32(job.begin_bit);
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      const u32 digit = u8(key >> pass * kDigitBits);
      atomicAdd(&copies[pass * kDigits + digit][threadIdx.x % kCopies], 1u);
    }
  }

  __device__ __forceinline__ void add_to(Histogram& histogram) const {
    for (u32 bin = threadIdx.x; bin < kPasses * kDigits; bin += kThreads) {
      Offset count = 0;
#pragma unroll
      for (u32 i = 0; i < kCopies; ++i) count += copies[bin][(i + bin) % kCopies];  // no conflicts
      if (count) atomicAdd(&histogram.digit_starts[bin / kDigits][bin % kDigits], count);
    }
  }
};

// One warp turns a pass's counts into offsets. Returns whether the keys differ in this digit.
__device__ __forceinline__ bool scan_counts(Offset (&bins)[kDigits], Offset row_start,
                                            Offset length) {
  constexpr int kBinsPerLane = kDigits / kLanes;
  Offset* mine = bins + lane_id() * kBinsPerLane;

  Offset counts[kBinsPerLane], sum = 0;
  bool constant = false;
#pragma unroll
  for (int i = 0; i < kBinsPerLane; ++i) {
    sum += counts[i] = mine[i];
    constant |= counts[i] == length;
  }
  Offset start = row_start + warp_inclusive_sum(sum, lane_id()) - sum;
#pragma unroll
  for (int i = 0; i < kBinsPerLane; ++i) {
    mine[i] = start;
    start += counts[i];
  }
  return !__any_sync(kAllLanes, constant);
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    histogram(const Memory memory, const Job job) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kDigits) return;
  Counters& counters = *reinterpret_cast<Counters*>(dynamic_shared);
  const auto [row, part] = job.histogram_blocks_in_row.divide(blockIdx.x);
  const u64 row_start = row * job.length;
  Histogram& histogram = static_cast<Histogram*>(memory.histograms)[row];

  counters.clear();
  __syncthreads();
  for_each_key<kThreads, kPacks>(static_cast<const Key*>(memory.input.keys) + row_start, job.length,
                                 part, job.histogram_blocks_in_row.value,
                                 [&](Key bits) { counters.count(bits, job); });
  __syncthreads();
  counters.add_to(histogram);

  if (!arrives_last(&histogram.arrivals, job.histogram_blocks_in_row.value)) return;
  for (u32 pass = warp_id(); pass < kPasses; pass += kThreads / kLanes) {
    const bool varies = scan_counts(histogram.digit_starts[pass], row_start, job.length);
    if (varies && lane_id() == 0) atomicOr(&memory.control->varying_digits, 1u << pass);
  }
}

}  // namespace cupyprims::detail
