// Selects in short segments, by sorting each in the registers of a few lanes.
//
// Parameters: those of job.cuh; kThreads, kMostItems (for each lane), and
// kBlocksPerSm.
#include "block/networks.cuh"
#include "block/numbered_key.cuh"
#include "rows/batch.cuh"
#include "select/statistics.cuh"

namespace cupyprims::detail {

__device__ __forceinline__ u32 results_in(const Job& job) {
  if (!kIsStatistic) return pick_among(job.picks[0], 0).rank + 1;
  return kMostPicks > 1 ? job.pick_count.value : 1;
}

// The top k of an empty segment take as long to write as any other's, so a batch does that.
__device__ __forceinline__ bool settles_empty(const Row& row, const Job& job) {
  for (u32 i = 0; kIsStatistic && i < results_in(job); ++i) row.value<Result>(i) = Result(job.fill);
  return kIsStatistic;
}

template <int kItems>
__device__ __forceinline__ void write_statistics(const Arrays& memory, const Job& job,
                                                 const Batch<WideKey, Position, kItems>& batch,
                                                 WideKey (&keys)[kItems]) {
  sort_across_lanes(keys, batch.team);
  batch.stage([&](int i) { return keys[i]; });
  if (batch.segment.number == kNoSegment) return;
  const Row row(memory, job, batch.segment.number);
  const auto bits_at = [&](u32 rank) {
    return row.bits_of(batch.staged(lane_id() - batch.member(), rank));
  };
  for (u32 i = batch.member(); i < results_in(job); i += batch.team) {
    row.value<Result>(i) = statistic_of_sorted(job.picks[i], batch.segment.length, bits_at);
  }
}

// The lanes take the results of all the batch's segments in turn, so that they write side by side.
template <int kItems>
__device__ __forceinline__ void write_top(const Arrays& memory, const Job& job,
                                          const Batch<WideKey, Position, kItems>& batch,
                                          const WideKey (&keys)[kItems]) {
  decltype(numbered(Key(), 0)) items[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) items[i] = numbered(Key(keys[i]), batch.position(i));
  sort_across_lanes(items, batch.team);
  batch.stage([&](int i) { return u16(items[i]); });

  const u32 k = results_in(job);
  for (u32 first = 0; first * batch.team < k * kLanes; first += kLanes) {
    const u32 slot = (first + lane_id()) % k, lane = (first + lane_id()) / k * batch.team;
    const auto segment = value_of_lane(batch.segment, lane % kLanes);
    if (lane >= kLanes || segment.number == kNoSegment) continue;
    const Row row(memory, job, segment.number, {segment.start, segment.length});
    slot < segment.length ? row.write(slot, batch.staged(lane, slot)) : row.write_missing(slot);
  }
}

template <int kItems>
__device__ __forceinline__ void select_in(const Arrays& memory, const Job& job,
                                          const Batch<WideKey, Position, kItems>& batch) {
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
  __shared__ BatchStorage<WideKey, Position, kMostItems> storage[kThreads / kLanes];
  for_each_batch(
      job.listed, storage, [&](const auto& batch) { select_in(memory, job, batch); },
      [&](u64 number) { return settles_empty(Row(memory, job, number), job); });
}

}  // namespace cupyprims::detail
