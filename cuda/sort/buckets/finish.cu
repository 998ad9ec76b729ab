// Sorts each bucket on chip, and writes it to the results. The chunks of a bucket that overflows
// are sorted one by one, and left for merge.cu.
//
// Parameters: those of job.cuh; kThreads, kItems and kBinsPerThread (see SpreadSort), kBlocksPerSm
// and kSharedBytes.
#include "sort/buckets/spread_sort.cuh"
#include "sort/buckets/write_out.cuh"

namespace cupyprims::detail {

using Sorter = SpreadSort<Key, Payload, kThreads, kItems, kBinsPerThread>;

struct Task {
  Span span;  // empty if no task is left
  u32 number;
};

struct Shared {
  Sorter::Storage sorter;
  Task tasks[2];  // this one and the next: registers are too few to keep them
};

static_assert(sizeof(Shared) <= kSharedBytes);

// Returns the block's next task, from this number on. The chunks of overflowing buckets take
// longest, so they are numbered first.
__device__ __forceinline__ Task find_task(const BucketMemory& memory, const BucketJob& job,
                                          u32 number) {
  const u32 chunks = memory.state->chunks;
  if (number < chunks) return {memory.chunks[number].span, number};
  for (; number - chunks < job.buckets; number += gridDim.x) {
    const Span bucket = Span::between(memory.bucket_cursors, number - chunks);
    if (bucket.size > 0 && bucket.size <= kThreads * kItems) return {bucket, number};
  }
  return {};
}

// Threads are rotated so that each warp's writes fill whole cache lines.
template <class Send>
__device__ __forceinline__ void write_out(Span span, BucketIo::Buffer sorted, Send send) {
  const auto prepare = [&](u32 first, u32 distance) {
    return Write{u64(span.start + first) + distance, sorted.load(u64(first) + distance)};
  };
  for_each_slot<kThreads>((threadIdx.x + kThreads - span.start % kLanes) % kThreads, span.size,
                          prepare, send);
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    finish(const BucketMemory memory, const BucketJob job) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBuckets) return;
  Shared& shared = *reinterpret_cast<Shared*>(dynamic_shared);
  const BucketIo io(memory, job, 2, 0);
  const bool finds_tasks = threadIdx.x == kThreads - 1;  // its warp is the likeliest to be idle

  if (finds_tasks) shared.tasks[0] = find_task(memory, job, blockIdx.x);
  for (u32 turn = 0;; turn ^= 1) {
    __syncthreads();
    const Task& task = shared.tasks[turn];
    if (task.span.size == 0) return;
    if (finds_tasks) {
      const Task next = shared.tasks[turn ^ 1] = find_task(memory, job, task.number + gridDim.x);
      io.prefetch<false>(next.span.start, next.span.size);
    }

    const Sorter sorter(shared.sorter, task.span.size);
    sorter.sort([&, start = task.span.start](u32 first, u32 distance) {
      return io.fetch<false>({start + first}, distance);
    });

    const auto sorted = sorter.staged();
    if (task.number < memory.state->chunks) {
      write_out(task.span, sorted,
                [&](Write d) { memory.sorted_chunks().store(d.index, d.record); });
    } else {
      write_out(task.span, sorted, [&](Write d) { store_result(memory, job, d.index, d.record); });
    }
  }
}

}  // namespace cupyprims::detail
