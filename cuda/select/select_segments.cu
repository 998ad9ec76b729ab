// Selects in short segments, by sorting each in the registers of a few lanes.
//
// Parameters: those of job.cuh; kThreads, kLeastItems and kMostItems (for each lane), and
// kBlocksPerSm.
#include "block/networks.cuh"
#include "block/numbered_key.cuh"
#include "rows/batch.cuh"
#include "select/statistics.cuh"

namespace cupyprims::detail {

template <int kItems>
__device__ __forceinline__ void write_statistics(const Arrays& memory, const Job& job,
                                                 const Batch<WideKey, kItems>& batch,
                                                 WideKey (&keys)[kItems]) {
  sort_across_lanes(keys, batch.team);
  batch.stage([&](int i) { return keys[i]; });
  if (batch.segment == batch.kNoSegment) return;
  const Row row(memory, job, batch.segment);
  const auto bits_at = [&](u32 rank) {
    return row.bits_of(batch.staged(lane_id() - batch.member(), rank));
  };
  for (u32 i = batch.member(); i < (kMostPicks > 1 ? job.pick_count.value : 1); i += batch.team) {
    row.value<Result>(i) =
        batch.length ? statistic_of_sorted(job.picks[i], batch.length, bits_at) : Result(job.fill);
  }
}

// The lanes take the results of all the batch's segments in turn, so that they write side by side.
template <int kItems>
__device__ __forceinline__ void write_top(const Arrays& memory, const Job& job,
                                          const Batch<WideKey, kItems>& batch,
                                          const WideKey (&keys)[kItems]) {
  decltype(numbered(Key(), 0)) items[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) items[i] = numbered(Key(keys[i]), batch.position(i));
  sort_across_lanes(items, batch.team);
  batch.stage([&](int i) { return u16(items[i]); });

  const u32 k = pick_among(job.picks[0], 0).rank + 1;
  for (u32 first = 0; first * batch.team < k * kLanes; first += kLanes) {
    const u32 slot = (first + lane_id()) % k, lane = (first + lane_id()) / k * batch.team;
    const u64 segment = value_of_lane(batch.segment, lane % kLanes);
    if (lane >= kLanes || segment == batch.kNoSegment) continue;
    const Slice slice = batch.slice_of(lane);
    const Row row(memory, job, segment, {slice.start, slice.size});
    slot < slice.size ? row.write(slot, batch.staged(lane, slot)) : row.write_missing(slot);
  }
}

template <int kItems>
__device__ __forceinline__ void select_in(const Arrays& memory, const Job& job,
                                          const Batch<WideKey, kItems>& batch) {
  // Filler has the greatest key, and loses ties because it comes last.
  const Row whole(memory, job, 0);
  WideKey keys[kItems];
  batch.load(whole.keys, whole.bits_of(kAllOnes<Key>), keys);
#pragma unroll
  for (WideKey& key : keys) key = whole.key_of(Key(key));
  if constexpr (kIsStatistic) {
    write_statistics(memory, job, batch, keys);
  } else {
    write_top(memory, job, batch, keys);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    select_segments(const Arrays memory, const __grid_constant__ Job job) {
  __shared__ BatchStorage<WideKey, kMostItems> storage[kThreads / kLanes];
  for_each_batch<kLeastItems>(job.listed, storage[warp_id()],
                              [&](const auto& batch) { select_in(memory, job, batch); });
}

}  // namespace cupyprims::detail
