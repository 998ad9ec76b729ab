// Counts the keys of every bucket, and decides on the strategy before any key has moved.
//
// The last block to finish lays out the work of the later kernels: where each bucket and group
// starts, and the chunks of the buckets that overflow.
//
// Parameters: those of job.cuh; kThreads and kPacks (for each thread and tile).
#include "buckets/job.cuh"
#include "buckets/ties.cuh"
#include "sort/stream.cuh"

namespace cupyprims::detail {

__device__ __forceinline__ void list_chunks(const BucketMemory& memory, const BucketJob& job,
                                            Span bucket) {
  const u64 cost = job.merge_cost_of(bucket.size);
  if (atomicAdd(&memory.ledger->merge_cost, cost) + cost > job.most_merge_cost) return;
  Chunk* chunk = memory.chunks + atomicAdd(&memory.ledger->chunks, job.chunks_in(bucket.size));
#pragma unroll 1
  for (u32 start = bucket.start; start < bucket.end(); start += u32(job.capacity)) {
    *chunk++ = {bucket.from(start, u32(job.capacity)), bucket};
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    count_buckets(const BucketMemory memory, const BucketJob job) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBucketsOnTrial) return;
  Ledger& ledger = *memory.ledger;

  auto* tables = reinterpret_cast<KeyCurve::Tables*>(dynamic_shared);
  tables->copy<kThreads>(ledger.tables);
  const KeyCurve curve{ledger.frame, *tables};
  const Tally<kThreads> tally(reinterpret_cast<u32*>(tables + 1), job.windows);
  TieLister ties(ledger);
  u32 last_count = 0;
  const auto count = [&](Key bits, u64 position) {
    const Key key = job.key_of(bits);
    last_count = tally.count(curve.height(key) >> u32(job.bucket_shift));
    if (kMostTies && Map::can_tie(key) && tally.first_bin == 0) ties.add({u32(position), bits});
  };
  // Keys that fooled the sample need not all be read to show it.
  const auto gives_up = [&] {
    if (last_count > job.hopeless_count) store_relaxed(&ledger.merge_cost, job.most_merge_cost + 1);
    return last_count > job.hopeless_count;
  };
  for_each_key<kThreads, kPacks>(static_cast<const Key*>(memory.input.keys), job.length, tally.part,
                                 u32(job.windows.parts), count, gives_up);
  tally.flush([&](u32 bucket) -> u32& { return memory.bucket_cursors[bucket]; });
  if constexpr (kMostTies > 0) ties.close();

  if (!arrives_last(&ledger.arrivals[kSampleRounds])) return;
  const auto list_overflow = [&](u32 start, u32 size) {
    if (size > job.capacity) list_chunks(memory, job, {start, size});
  };
  counts_to_starts<kThreads>(memory.bucket_cursors, u32(job.buckets), list_overflow);
  const bool fits =
      load_relaxed(&ledger.merge_cost) <= job.most_merge_cost && can_restore_ties(ledger);
  if (threadIdx.x == 0) memory.control->strategy = fits ? Strategy::kBuckets : Strategy::kDigits;
  for (u32 group = threadIdx.x; group < job.groups; group += kThreads) {
    ledger.group_cursors[group] = memory.bucket_cursors[job.first_bucket_of(group)];
  }
}

}  // namespace cupyprims::detail
