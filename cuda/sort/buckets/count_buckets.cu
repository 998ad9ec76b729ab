// Counts the keys of every bucket, and decides on the strategy before any key has moved.
//
// The last block to finish lays out the work of the later kernels: where each bucket and group
// starts, and the chunks of the buckets that overflow.
//
// Parameters: those of job.cuh; kThreads and kPacks (for each thread and tile).
#include "block/stream.cuh"
#include "sort/buckets/job.cuh"
#include "sort/buckets/ties.cuh"

namespace cupyprims::detail {

__device__ __forceinline__ void list_chunks(const BucketMemory& memory, const BucketJob& job,
                                            Span bucket) {
  const u64 cost = job.merge_cost_of(bucket.size);
  if (atomicAdd(&memory.state->merge_cost, cost) + cost > job.most_merge_cost) return;
  Chunk* chunk = memory.chunks + atomicAdd(&memory.state->chunks, job.chunks_in(bucket.size));
#pragma unroll 1
  for (u32 start = bucket.start; start < bucket.end(); start += u32(job.capacity)) {
    *chunk++ = {bucket.from(start, u32(job.capacity)), bucket};
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    count_buckets(const BucketMemory memory, const BucketJob job) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBucketsOnTrial) return;
  BucketState& state = *memory.state;

  auto* tables = reinterpret_cast<KeyCurve::Tables*>(dynamic_shared);
  tables->copy<kThreads>(state.tables);
  const KeyCurve curve{state.frame, *tables};
  const BlockHistogram<kThreads> histogram(reinterpret_cast<u32*>(tables + 1), job.windows);
  TieLister ties(state);
  u32 last_count = 0;
  const auto count = [&](Key bits, u64 position) {
    const Key key = job.key_of(bits);
    last_count = histogram.count(curve.height(key) >> u32(job.bucket_shift));
    if (kMostTies && Map::can_tie(key) && histogram.first_bin == 0) ties.add({u32(position), bits});
  };
  // Keys that fooled the sample need not all be read to show it.
  const auto gives_up = [&] {
    if (last_count > job.give_up_count) store_relaxed(&state.merge_cost, job.most_merge_cost + 1);
    return last_count > job.give_up_count;
  };
  for_each_key<kThreads, kPacks>(static_cast<const Key*>(memory.input.keys), job.length,
                                 histogram.part, u32(job.windows.parts), count, gives_up);
  histogram.flush([&](u32 bucket) -> u32& { return memory.bucket_cursors[bucket]; });
  if constexpr (kMostTies > 0) ties.close();

  if (!arrives_last(&state.arrivals[kSampleRounds])) return;
  const auto list_overflow = [&](u32 start, u32 size) {
    if (size > job.capacity) list_chunks(memory, job, {start, size});
  };
  counts_to_starts<kThreads>(memory.bucket_cursors, u32(job.buckets), list_overflow);
  const bool fits =
      load_relaxed(&state.merge_cost) <= job.most_merge_cost && can_restore_ties(state);
  if (threadIdx.x == 0) memory.control->strategy = fits ? Strategy::kBuckets : Strategy::kDigits;
  for (u32 group = threadIdx.x; group < job.groups; group += kThreads) {
    state.group_cursors[group] = memory.bucket_cursors[job.first_bucket_of(group)];
  }
}

}  // namespace cupyprims::detail
