// The first kernel of a sort of long rows: counts the digits of every pass in one read of the keys.
//
// Each block keeps kCopies of every counter side by side and a lane uses its own copy, so with 32
// copies no two lanes meet in a bank, whatever the keys are. A row's last block turns its counts
// into start offsets and marks the digits that vary: the others need no pass. Deciding here keeps
// the host from waiting.
//
// Parameters: Dtype, Offset, kMergesTies, kTakesSegments, kThreads, kPacks (for each thread and
// tile), kCopies and kBlocksPerSm.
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

// `stream(visit)` gives the block's share of a row, which `blocks` blocks count together.
template <class Stream>
__device__ __forceinline__ void count_share(const Memory& memory, const Job& job, u32 row,
                                            Span span, u32 blocks, Stream stream) {
  extern __shared__ uint4 dynamic_shared[];
  Counters& counters = *reinterpret_cast<Counters*>(dynamic_shared);
  Histogram& histogram = static_cast<Histogram*>(memory.histograms)[row];

  counters.clear();
  __syncthreads();
  stream([&](Key bits) { counters.count(bits, job); });
  __syncthreads();
  counters.add_to(histogram);

  if (!arrives_last(&histogram.arrivals, blocks)) return;
  for (u32 pass = warp_id(); pass < kPasses; pass += kThreads / kLanes) {
    const bool varies = scan_counts(histogram.digit_starts[pass], span.start, span.length);
    if (varies && lane_id() == 0) atomicOr(&memory.control->varying_digits, 1u << pass);
  }
}

// Each block takes an equal run of the table of parts, a segment at a time.
__device__ __forceinline__ void count_segments(const Memory& memory, const Job& job) {
  const Survey& survey = *memory.survey;
  const u32 run = (survey.parts() + gridDim.x - 1) / gridDim.x;
  const u32 end_of_run = lesser((blockIdx.x + 1) * run, survey.parts());
  for (u32 number = blockIdx.x * run; number < end_of_run;) {
    const Part part = survey.tables.parts[number];
    const u32 first = number - part.number, end = first + survey.parts_in(part.span);
    const u64 from = part.number * survey.tables.part_size;
    const u64 to = lesser((end_of_run - first) * survey.tables.part_size, part.span.length);
    const Key* keys = static_cast<const Key*>(memory.input.keys) + part.span.start + from;
    count_share(memory, job, part.row, part.span, (end - 1) / run - first / run + 1,
                [&](auto visit) { for_each_key<kThreads, kPacks>(keys, to - from, 0, 1, visit); });
    number = end;
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    histogram(const Memory memory, const Job job) {
  if constexpr (kTakesSegments) return count_segments(memory, job);
  if (memory.control->strategy != Strategy::kDigits) return;
  const auto block = job.histogram_blocks_in_row.divide(blockIdx.x);
  const u32 row = block.quotient, blocks = job.histogram_blocks_in_row.value;
  const Span span{row * job.length, job.length};
  const Key* keys = static_cast<const Key*>(memory.input.keys) + span.start;
  count_share(memory, job, row, span, blocks, [&](auto visit) {
    for_each_key<kThreads, kPacks>(keys, span.length, block.remainder, blocks, visit);
  });
}

}  // namespace cupyprims::detail
