// Marks and counts the keys that differ from the one before.
//
// Parameters: those of job.cuh; Dtype; kBytes (in flight for each thread) and kBlocksPerSm.
#include "common/complex_keys.cuh"
#include "unique/job.cuh"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;

// When two NaNs are in one run. The last two differ only for complex numbers.
enum class NanRuns : u64 { kNever, kAlways, kIfTied };

struct Job {
  NanRuns nans;
};

// Real keys are compared by their bits, which takes a third of the instructions. The sort has made
// every true bool 1, and if `a` is a NaN then so is `b`.
template <class Real>
__device__ __forceinline__ bool differ(Real, Key a, Key b, NanRuns nans) {
  if constexpr (!Real::kIsFloat) return a != b;
  constexpr Key kMagnitude = kAllOnes<Key> / 2, kInfinity = kMagnitude - Real::kNansPerSign;
  const bool is_nan = (a & kMagnitude) > kInfinity, are_zeros = !((a | b) & kMagnitude);
  return is_nan ? nans == NanRuns::kNever : (a != b) & !are_zeros;
}

template <class Part>
__device__ __forceinline__ bool differ(Complex<Part>, Key a, Key b, NanRuns nans) {
  a = Map::encode(a, 0), b = Map::encode(b, 0);
  if (Map::is_nan(a) && nans != NanRuns::kIfTied) return nans == NanRuns::kNever;
  return Map::merge_ties(a) != Map::merge_ties(b);
}

// The loads of a batch are in flight together, so `is_head_in(step)` must not branch.
template <class IsHeadIn>
__device__ __forceinline__ u32 word_of_heads(IsHeadIn is_head_in) {
  constexpr u32 kBatch = kBytes / sizeof(Widened<Key>);
  u32 own = 0;
#pragma unroll 1
  for (u32 first = 0; first < kLanes; first += kBatch) {
    bool is_head[kBatch];
#pragma unroll
    for (u32 i = 0; i < kBatch; ++i) is_head[i] = is_head_in(first + i);
#pragma unroll
    for (u32 i = 0; i < kBatch; ++i) {
      const u32 word = __ballot_sync(kAllLanes, is_head[i]);
      if (lane_id() == first + i) own = word;
    }
  }
  return own;
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    mark_runs(const Marks<Key> marks, const Job job) {
  const Key* const row = marks.keys + marks.row_start();
  const u64 first = marks.position_in(0);
  const Key* const own = row + first;
  if (threadIdx.x == 0) prefetch_to_l2(own, u32(lesser<u64>(marks.length - first, kTile)));

  // The earlier key of each pair is in the L1 cache.
  const auto is_head_inside = [&](u32 step) {
    const Key* const key = own + step * kLanes;
    return differ(Dtype(), key[-1], key[0], job.nans);
  };
  const auto is_head_near_an_end = [&](u32 step) {
    const u64 position = first + step * kLanes, last = marks.length - 1;
    const Key* const key = row + lesser(position, last);
    const bool differs = differ(Dtype(), *(key - (key > row)), *key, job.nans);
    return (position <= last) & (differs | (position == 0));
  };
  const bool is_inside = marks.tile_in_row() > 0 && marks.tile_in_row() < marks.tiles.value - 1;
  const u32 heads = is_inside ? word_of_heads(is_head_inside) : word_of_heads(is_head_near_an_end);
  count_heads(marks, marks.own_word() = heads);
}

}  // namespace cupyprims::detail
