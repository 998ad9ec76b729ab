// Completes the buckets that overflowed, whose chunks are sorted by now, and then puts ties in
// order.
//
// Each record finds its index by a binary search of each other chunk. That is
// quadratic in the size of a bucket, but a few that are a little too large cost next to nothing.
// count_buckets.cu has added the searches up, and chosen another strategy if they are too many.
//
// Parameters: those of job.cuh; kThreads and kItems (for each thread).
#include "sort/buckets/ties.cuh"
#include "sort/buckets/write_out.cuh"

namespace cupyprims::detail {

constexpr u32 kSliceSize = kThreads * kItems;  // of a chunk

// A thread's searches go in step, so that their loads are in flight together.
__device__ __forceinline__ void merge_records(const BucketMemory& memory, const BucketJob& job,
                                              Chunk chunk, u32 first) {
  const auto sorted = memory.sorted_chunks();
  Record records[kItems];
  u32 indices[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    records[i] = sorted.load(chunk.span.start + lesser(first + i * kThreads, chunk.span.size - 1));
    indices[i] = chunk.bucket.start + first + i * kThreads;
  }

  for (u32 start = chunk.bucket.start; start < chunk.bucket.end(); start += u32(job.capacity)) {
    if (start == chunk.span.start) continue;
    const bool wins_ties = start < chunk.span.start;
    u32 before[kItems] = {};
    for (u32 size = chunk.bucket.from(start, u32(job.capacity)).size; size > 0; size /= 2) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        const Record other = sorted.load(start + before[i] + size / 2);
        if (wins_ties ? !(records[i] < other) : other < records[i]) before[i] += size - size / 2;
      }
    }
#pragma unroll
    for (int i = 0; i < kItems; ++i) indices[i] += before[i];
  }

#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    if (first + i * kThreads < chunk.span.size) store_result(memory, job, indices[i], records[i]);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    merge(const BucketMemory memory, const BucketJob job) {
  if (memory.control->strategy != Strategy::kBuckets) return;
  BucketState& state = *memory.state;

  const u32 slices = (u32(job.capacity) - 1) / kSliceSize + 1;
  for (u32 slice = blockIdx.x; slice < state.chunks * slices; slice += gridDim.x) {
    const Chunk chunk = memory.chunks[slice / slices];
    const u32 first = slice % slices * kSliceSize + threadIdx.x;
    if (first < chunk.span.size) merge_records(memory, job, chunk, first);
  }

  if constexpr (kMostTies > 0) {
    if (state.ties_differ && arrives_last(&state.arrivals[kSampleRounds + 1])) {
      restore_ties<kThreads>(memory, job);
    }
  }
}

}  // namespace cupyprims::detail
