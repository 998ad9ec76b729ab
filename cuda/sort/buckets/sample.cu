// Fits the curve to a sample of the keys, and says whether buckets are worth a count.
//
// Each launch is one round over the same sample, which the last block to finish concludes: the
// first finds the range and the frequent values, one for each level fits its table, and the last
// looks for clusters.
//
// Parameters: those of job.cuh; kThreads.
#include "common/group.cuh"
#include "common/scramble.cuh"
#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

constexpr u32 kCells = KeyCurve::kCells;
constexpr u32 kCellsPerThread = (kCells + kThreads - 1) / kThreads;
constexpr int kReach = 3;     // the cells on either side that smooth a count
constexpr u32 kCrowding = 4;  // a cell with this many times its share holds a cluster

struct Round {
  u64 number;
};

struct Shared {
  u32 counts[kCells + 1];
  u32 warp_sums[3][kThreads / kLanes];
  Summary summary;
  u64 merge_cost;
};

struct Sampler {
  const BucketMemory& memory;
  const BucketJob& job;
  BucketState& state;
  Shared& shared;

  // The sample takes one key from each stretch of the row, so it follows a trend exactly. The key's
  // position in the stretch is irregular, so that periodic data does not fool it.
  __device__ __forceinline__ Key sampled(u32 i) const {
    const u32 spacing = u32(job.sample_spacing);
    const u32 position = i * spacing + __umulhi(scrambled(i), spacing);
    return job.key_of(static_cast<const Key*>(memory.input.keys)[position]);
  }

  // Whole warps call it. A warp's lanes take keys that lie far and irregularly apart, so two lanes
  // see equal keys about as often as any two keys of the row are equal.
  template <class Visit>
  __device__ __forceinline__ void for_each_sample_far_apart(Visit visit) const {
    constexpr u32 kWarps = kThreads / kLanes;
    const u32 samples = u32(job.samples), run = (samples + kLanes - 1) / kLanes;
    const u32 turn = __umulhi(lane_id() * kGoldenRatio, run);
#pragma unroll 4
    for (u32 i = blockIdx.x * kWarps + warp_id(); i < run; i += gridDim.x * kWarps) {
      visit(sampled(lesser(lane_id() * run + (i < turn ? i + run : i) - turn, samples - 1)));
    }
  }

  __device__ __forceinline__ void summarise() const {
    if (threadIdx.x == 0) shared.summary = {};
    __syncthreads();
    const Key first = sampled(0);
    Summary own{};
    for_each_sample_far_apart([&](Key key) {
      own.greatest = greater(own.greatest, key);
      own.inverted_least = greater<Key>(own.inverted_least, ~key);
      own.varying_bits |= key ^ first;
      own.equal_pairs += __popc(__match_any_sync(kAllLanes, key)) - 1;
    });
    own = {warp_max(own.greatest), warp_max(own.inverted_least), warp_or(own.varying_bits),
           warp_inclusive_sum(own.equal_pairs, lane_id())};
    if (lane_id() == kLanes - 1) shared.summary.add(own);
    __syncthreads();
    if (threadIdx.x == 0) state.sample.add(shared.summary);
  }

  __device__ __forceinline__ void set_frame() const {
    if (threadIdx.x != 0) return;
    const Summary sample = state.sample;
    state.frame = KeyCurve::Frame::around(~sample.inverted_least, sample.greatest);
    u32 digits = 0;
    for (Key bits = sample.varying_bits; bits; bits >>= kDigitBits) digits += u8(bits) != 0;
    const u64 equal_keys =
        sample.equal_pairs * job.sample_spacing / (kLanes - 1);  // of the average key
    if (digits >= job.least_varying_digits && equal_keys <= job.most_equal_keys) {
      memory.control->strategy = Strategy::kBucketsOnTrial;
    }
  }

  // Counts the sample in the cells of a level, through the tables before it.
  __device__ __forceinline__ void count_cells(u32 level) const {
    const BlockHistogram<kThreads> histogram(shared.counts, kCells);
    const KeyCurve curve{state.frame, state.tables};
#pragma unroll 4
    for (u32 i = blockIdx.x * kThreads + threadIdx.x; i < job.samples; i += gridDim.x * kThreads) {
      histogram.count(curve.cell_at(curve.height(sampled(i), level)));
    }
    histogram.flush([&](u32 cell) -> u32& { return state.sample_counts[level][cell]; });
  }

  // A cell that is given too little height overflows its buckets, while too much costs little. So
  // it gets at least the mean of its neighbourhood, which covers bad luck and steep slopes alike.
  __device__ __forceinline__ u32 weight(u32 cell) const {
    if (cell >= kCells) return 0;
    u32 around = 0;
#pragma unroll
    for (int i = -kReach; i <= kReach; ++i)
      around += cell + i < kCells ? shared.counts[cell + i] : 0;
    return greater(around, (2 * kReach + 1) * shared.counts[cell]);
  }

  __device__ __forceinline__ u64 height_limit() const { return job.buckets << job.bucket_shift; }

  __device__ __forceinline__ void fit(u32 level) const {
    const Group<kThreads> self{threadIdx.x};
    const u32 first = threadIdx.x * kCellsPerThread;
    for (u32 cell = threadIdx.x; cell < kCells; cell += kThreads) {
      shared.counts[cell] = state.sample_counts[level][cell];
    }
    __syncthreads();

    u32 rises[kCellsPerThread], weights = 0, cells = 0, rise = 0;
#pragma unroll
    for (u32 i = 0; i < kCellsPerThread; ++i) {
      weights += rises[i] = weight(first + i);
      cells += rises[i] > 0;
    }
    weights = self.exclusive_sum(weights, shared.warp_sums[0]).total;
    cells = self.exclusive_sum(cells, shared.warp_sums[1]).total;

    // Rounding up leaves no sampled cell flat, and takes at most one unit for each.
    const u32 full_height = level + 1 < kLevels ? Line::kFullHeight : (height_limit() - 1) >> 16;
    const u64 scale = (u64(full_height - cells) << 32) / weights;
#pragma unroll
    for (u32& own : rises) rise += own = u32((own * scale + kAllOnes<u32>) >> 32);
    u32 height = self.exclusive_sum(rise, shared.warp_sums[2]).before;
#pragma unroll
    for (u32 i = 0; i < kCellsPerThread; ++i) {
      if (first + i < kCells) state.tables.lines[level][first + i] = Line::from(height, rises[i]);
      height += rises[i];
    }
  }

  // A cluster of keys that is narrower than a cell would land in one bucket, and overflow it.
  __device__ __forceinline__ void check_for_clusters() const {
    if (threadIdx.x == 0) shared.merge_cost = 0;
    __syncthreads();
    for (u32 cell = threadIdx.x; cell < kCells; cell += kThreads) {
      const u32 count = state.sample_counts[kLevels][cell];
      if (count * (height_limit() >> (32 - kCellBits)) > kCrowding * job.samples) {
        atomicAdd(&shared.merge_cost, job.merge_cost_of(count * u32(job.sample_spacing)));
      }
    }
    __syncthreads();
    if (threadIdx.x == 0 && shared.merge_cost > job.most_merge_cost) {
      memory.control->strategy = Strategy::kDigits;
    }
  }
};

extern "C" __global__ void __launch_bounds__(kThreads)
    sample(const BucketMemory memory, const BucketJob job, const Round round) {
  __shared__ Shared shared;
  const u32 number = u32(round.number);
  if (memory.control->strategy != (number ? Strategy::kBucketsOnTrial : Strategy::kDigits)) return;

  const Sampler sampler{memory, job, *memory.state, shared};
  number ? sampler.count_cells(number - 1) : sampler.summarise();
  if (!arrives_last(&memory.state->arrivals[number])) return;
  if (number == 0) {
    sampler.set_frame();
  } else if (number <= kLevels) {
    sampler.fit(number - 1);
  } else {
    sampler.check_for_clusters();
  }
}

}  // namespace cupyprims::detail
