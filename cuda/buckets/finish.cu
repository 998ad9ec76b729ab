// Sorts each bucket on chip, and writes it to the results. The chunks of a bucket that overflows
// are sorted one by one, and left for merge.cu.
//
// Parameters: those of job.cuh; kThreads, kItems and kBinsPerThread (see SpreadSort), kBlocksPerSm
// and kSharedBytes.
#include "buckets/delivery.cuh"
#include "buckets/spread_sort.cuh"

namespace cupyprims::detail {

using Sorter = SpreadSort<Key, Payload, kThreads, kItems, kBinsPerThread>;

struct Task {
  Span span;  // empty past the last
  u32 number;
};

struct Shared {
  Sorter::Storage sorter;
  Task tasks[2];  // this one and the next: registers are too few to keep them
};

static_assert(sizeof(Shared) <= kSharedBytes);

// The block's first from this number on. The listed chunks come before the buckets, being slower.
__device__ __forceinline__ Task find_task(const BucketMemory& memory, const BucketJob& job,
                                          u32 number) {
  const u32 chunks = memory.ledger->chunks;
  if (number < chunks) return {memory.chunks[number].span, number};
  for (; number - chunks < job.buckets; number += gridDim.x) {
    const Span bucket = Span::between(memory.bucket_cursors, number - chunks);
    if (bucket.size > 0 && bucket.size <= kThreads * kItems) return {bucket, number};
  }
  return {};
}

// A warp's writes fill whole lines of the cache.
template <class Send>
__device__ __forceinline__ void write_out(Span span, BucketRoute::Buffer sorted, Send send) {
  const auto prepare = [&](u32 first, u32 distance) {
    return Delivery{u64(span.start + first) + distance, sorted.load(u64(first) + distance)};
  };
  for_each_slot<kThreads>((threadIdx.x + kThreads - span.start % kLanes) % kThreads, span.size,
                          prepare, send);
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    finish(const BucketMemory memory, const BucketJob job) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBuckets) return;
  Shared& shared = *reinterpret_cast<Shared*>(dynamic_shared);
  const BucketRoute route(memory, job, 2, 0);
  const bool is_scout = threadIdx.x == kThreads - 1;  // whose warp is the least likely to have keys

  if (is_scout) shared.tasks[0] = find_task(memory, job, blockIdx.x);
  for (u32 turn = 0;; turn ^= 1) {
    __syncthreads();
    const Task& task = shared.tasks[turn];
    if (task.span.size == 0) return;
    if (is_scout) {
      const Task next = shared.tasks[turn ^ 1] = find_task(memory, job, task.number + gridDim.x);
      route.prefetch<false>(next.span.start, next.span.size);
    }

    const Sorter sorter(shared.sorter, task.span.size);
    sorter.sort([&, start = task.span.start](u32 first, u32 distance) {
      return route.fetch<false>({start + first}, distance);
    });

    const auto sorted = sorter.staged();
    if (task.number < memory.ledger->chunks) {
      write_out(task.span, sorted,
                [&](Delivery d) { memory.sorted_chunks().store(d.place, d.record); });
    } else {
      write_out(task.span, sorted, [&](Delivery d) { deliver(memory, job, d.place, d.record); });
    }
  }
}

}  // namespace cupyprims::detail
