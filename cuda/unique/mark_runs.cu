// Marks and counts the keys that differ from the one before.
//
// Parameters: those of job.cuh; Dtype.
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
  constexpr Key kMagnitude = Real::kSignBit - 1, kInfinity = kMagnitude - Real::kNansPerSign;
  const bool is_nan = (a & kMagnitude) > kInfinity, are_zeros = !((a | b) & kMagnitude);
  return is_nan ? nans == NanRuns::kNever : (a != b) & !are_zeros;
}

template <class Part>
__device__ __forceinline__ bool differ(Complex<Part>, Key a, Key b, NanRuns nans) {
  a = Map::encode(a, 0), b = Map::encode(b, 0);
  if (Map::is_nan(a) && nans != NanRuns::kIfTied) return nans == NanRuns::kNever;
  return Map::merge_ties(a) != Map::merge_ties(b);
}

extern "C" __global__ void __launch_bounds__(kThreads)
    mark_runs(const Marks<Key> marks, const Job job) {
  const Key* const row = marks.keys + marks.row_start();
  const bool is_inner = marks.tile_in_row() > 0 && marks.tile_in_row() < marks.tiles.value - 1;
  u32 heads = 0;
  const auto mark = [&](u32 step, bool is_head) {
    const u32 word = __ballot_sync(kAllLanes, is_head);
    if (lane_id() == step) heads = word;
  };
  const auto follows_another = [&](const Key* key) {
    return differ(Dtype(), key[-1], key[0], job.nans);  // the first is in the L1 cache
  };
  if (is_inner) {
    constexpr u32 kBatch = 64 / sizeof(Widened<Key>);  // loads that are in flight together
    const Key* const own = row + marks.position_in(0);
    for (u32 first = 0; first < kLanes; first += kBatch) {
      bool is_head[kBatch];
#pragma unroll
      for (u32 i = 0; i < kBatch; ++i) {
        is_head[i] = follows_another(own + (first + i) * kLanes);
      }
#pragma unroll
      for (u32 i = 0; i < kBatch; ++i) mark(first + i, is_head[i]);
    }
  } else {
#pragma unroll 4
    for (u32 step = 0; step < kLanes; ++step) {
      const u64 position = marks.position_in(step);
      mark(step, position < marks.length && (!position || follows_another(row + position)));
    }
  }
  count_heads(marks, marks.own_word() = heads);
}

}  // namespace cupyprims::detail
