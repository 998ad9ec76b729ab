// The first kernel of a sort: counts the digits of every pass in one read of the keys.
//
// Each block keeps kCopies of every counter side by side and a lane uses its own copy, so with 32
// copies no two lanes meet in a bank, whatever the keys are. The last block turns the counts into
// start offsets and decides which passes run: a digit that all keys share needs none. Deciding here
// keeps the host from waiting.
//
// Parameters: Dtype, kMergesTies, kThreads, kPacks (for each thread and tile), kCopies.
#include "common/collectives.cuh"
#include "common/keys.cuh"
#include "common/pack.cuh"
#include "sort/job.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;

constexpr int kPasses = Map::kBits / kDigitBits;
constexpr int kPackSize = Pack<Key>::kSize;
constexpr int kTileSize = kThreads * kPacks * kPackSize;

static_assert(kThreads >= kPasses * kLanes, "a warp scans each pass");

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

  __device__ __forceinline__ void add_to(Control* control) const {
    for (u32 bin = threadIdx.x; bin < kPasses * kDigits; bin += kThreads) {
      u64 count = 0;
#pragma unroll
      for (u32 i = 0; i < kCopies; ++i) count += copies[bin][(i + bin) % kCopies];  // no conflicts
      if (count) atomicAdd(&control->digit_starts[bin / kDigits][bin % kDigits], count);
    }
  }
};

__device__ __forceinline__ void count_keys(Counters& counters, const Job& job) {
  const Key* keys = static_cast<const Key*>(job.input.keys);
  const u64 head = lesser<u64>(job.length, (kPackSize - Pack<Key>::misalignment(keys)) % kPackSize);
  const u32 tiles = u32((job.length - head) / kTileSize);

  for (u32 tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const Key* mine = keys + head + u64(tile) * kTileSize + threadIdx.x * kPackSize;
    Pack<Key> packs[kPacks];
#pragma unroll
    for (int i = 0; i < kPacks; ++i) packs[i] = Pack<Key>::load(mine + i * kThreads * kPackSize);
#pragma unroll
    for (const Pack<Key>& pack : packs) {
#pragma unroll
      for (int i = 0; i < kPackSize; ++i) counters.count(pack[i], job);
    }
  }

  // The keys before and after the whole, aligned tiles.
  const u64 body = u64(tiles) * kTileSize;
  const u32 leftovers = u32(job.length - body);
  for (u32 i = blockIdx.x * kThreads + threadIdx.x; i < leftovers; i += gridDim.x * kThreads) {
    counters.count(keys[i < head ? i : body + i], job);
  }
}

// One warp turns a pass's counts into offsets. Returns whether the keys differ in this digit.
__device__ __forceinline__ bool scan_counts(u64 (&bins)[kDigits], u64 length) {
  constexpr int kBinsPerLane = kDigits / kLanes;
  u64* mine = bins + lane_id() * kBinsPerLane;

  u64 counts[kBinsPerLane], sum = 0;
  bool constant = false;
#pragma unroll
  for (int i = 0; i < kBinsPerLane; ++i) {
    sum += counts[i] = mine[i];
    constant |= counts[i] == length;
  }
  u64 start = warp_inclusive_sum(sum) - sum;
#pragma unroll
  for (int i = 0; i < kBinsPerLane; ++i) {
    mine[i] = start;
    start += counts[i];
  }
  return !__any_sync(kAllLanes, constant);
}

// A pass over a constant digit is a copy, and two cases need one: something must write the output,
// and the first pass must not write an output that overlaps its input, which an odd count would do.
__device__ __forceinline__ u32 choose_passes(u32 varying, bool overlaps) {
  u32 passes = varying ? varying : 1;
  if (overlaps && __popc(passes) % 2) passes |= passes + 1;  // adds the lowest idle pass
  return passes;
}

extern "C" __global__ void __launch_bounds__(kThreads, 1) histogram(const Job job) {
  extern __shared__ uint4 dynamic_shared[];
  Counters& counters = *reinterpret_cast<Counters*>(dynamic_shared);
  __shared__ u32 varying;

  counters.clear();
  if (threadIdx.x == 0) varying = 0;
  __syncthreads();
  count_keys(counters, job);
  __syncthreads();
  counters.add_to(job.control);

  if (!arrives_last(&job.control->histogram_arrivals)) return;
  if (const u32 pass = warp_id(); pass < kPasses) {
    const bool varies = scan_counts(job.control->digit_starts[pass], job.length);
    if (varies && lane_id() == 0) atomicOr(&varying, 1u << pass);
  }
  __syncthreads();
  if (threadIdx.x == 0) job.control->active_passes = choose_passes(varying, job.overlaps);
}

}  // namespace cupyprims::detail
