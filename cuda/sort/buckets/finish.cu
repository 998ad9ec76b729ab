// Sorts each bucket on chip, and writes it to the results. Then it writes the pivots that
// are not there yet.
//
// Parameters: those of bucket_io.cuh; kThreads, kItems and kBinsPerThread (see SpreadSort),
// kBlocksPerSm and kSharedBytes.
#include "sort/buckets/oversized.cuh"
#include "sort/buckets/record_sort.cuh"

namespace cupyprims::detail {

constexpr u32 kCapacity = kThreads * kItems;
constexpr u32 kStaged = kAllOnes<u32>;  // the start of a piece that is in shared memory already

using Sorter = Choose<kHasPayload, RecordSort<kThreads, kItems, kBinsPerThread>,
                      SpreadSort<Key, kThreads, kItems, kBinsPerThread>>;
using Oversized = OversizedBucket<kThreads, kCapacity>;

struct Shared {
  Sorter::Storage sorter;
  Oversized::Storage oversized;
  Bucket bucket, next;  // registers are too few to keep them
};

static_assert(sizeof(Shared) <= kSharedBytes);

// Calls `send(slot, prepare(slot))` for the slots from `first` on, `kStep` apart. It prepares a
// batch at a time, because a store holds back every load behind it.
template <int kStep, class Prepare, class Send>
__device__ __forceinline__ void for_each_slot(u32 first, u32 end, Prepare prepare, Send send) {
#pragma unroll 1
  for (; first + (kBatch - 1) * kStep < end; first += kBatch * kStep) {
    Record batch[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) batch[i] = prepare(u64(first) + i * kStep);
#pragma unroll
    for (int i = 0; i < kBatch; ++i) send(u64(first) + i * kStep, batch[i]);
  }
#pragma unroll 1
  for (; first < end; first += kStep) send(first, prepare(first));
}

struct Finish {
  const BucketMemory& memory;
  const BucketJob& job;
  const BucketIo io;
  Shared& shared;

  __device__ __forceinline__ bool draws() const {
    return threadIdx.x == kThreads - 1;  // its warp is the likeliest to be idle
  }

  // Oversized buckets take longest, so they go first.
  __device__ __forceinline__ Bucket draw() const {
    BucketState& state = *memory.state;
    const int index = int(atomicAdd(&state.bucket_tickets, 1u) - state.oversized_buckets);
    return index < int(state.buckets) ? memory.buckets[index] : Bucket{};
  }

  // Replaces an oversized bucket with its next piece, or else with the next bucket. All that it
  // learns goes through shared memory: in registers it would slow the usual path by a tenth.
  __device__ __forceinline__ void cut_piece(Bucket& bucket) const {
    const Oversized oversized{memory, job, io, bucket, shared.oversized};
    const BucketSpan piece = oversized.next_piece(Sorter(shared.sorter, 0).staged());
    __syncthreads();
    if (draws()) {
      shared.next = bucket;
      if (piece.size == 0) shared.oversized.progress = {};
      bucket = piece.size ? Bucket{bucket.row, piece.size, kStaged, piece.start} : draw();
    }
    __syncthreads();
  }

  __device__ __forceinline__ void sort_buckets() const {
    if (draws()) {
      shared.next = draw();
      shared.oversized.progress = {};
    }
    for (Bucket& bucket = shared.bucket;; __syncthreads()) {
      if (draws()) bucket = shared.next;
      __syncthreads();
      while (bucket.size > kCapacity) cut_piece(bucket);
      if (bucket.size == 0) return;
      if (draws()) {
        const Bucket next = shared.next = bucket.start == kStaged ? shared.next : draw();
        io.prefetch<false>(next.row * job.length + next.start, lesser(next.size, kCapacity));
      }

      const Sorter sorter(shared.sorter, bucket.size);
      const auto source = bucket.start == kStaged
                              ? sorter.staged()
                              : io.source().from(bucket.row * job.length + bucket.start);
      sorter.sort([&](u32 first, u32 distance) { return source.load(u64(first) + distance); });
      write_out(sorter, bucket);
    }
  }

  // Threads are rotated so that each warp's writes fill whole cache lines.
  __device__ __forceinline__ void write_out(const Sorter& sorter, const Bucket& bucket) const {
    const u64 row_start = bucket.row * job.length, start = row_start + bucket.result_start;
    for_each_slot<kThreads>(
        (threadIdx.x + kThreads - u32(start) % kLanes) % kThreads, bucket.size,
        [&](u64 slot) { return sorter.sorted(slot); },
        [&](u64 slot, Record record) { io.store<true>(start + slot, record, row_start); });
  }

  // A warp takes one stretch of the results at a time, so the work is even whatever the counts are.
  // Bare pivots were only counted. The others are parked; see stable_partition.cu.
  __device__ __forceinline__ void write_pivots() const {
    constexpr u32 kStretch = 4096, kWarps = kThreads / kLanes;
    const u32 in_row = u32((job.length - 1) / kStretch + 1);
    for (u32 number = blockIdx.x * kWarps + warp_id(); number < job.rows * in_row;
         number += gridDim.x * kWarps) {
      const u32 row = number / in_row, start = number % in_row * kStretch, end = start + kStretch;
      const u64 row_start = row * job.length;
      const RowTables tables(memory, job, row);
      const Bucket* runs = tables.pivot_runs();
      const u32 pivots = tables.curve().fit->pivots;
      const auto ends_before = [&](u32 i) { return runs[i].result_start + runs[i].size <= start; };
      for (u32 i = count_leading(pivots, ends_before); i < pivots && runs[i].result_start < end;
           ++i) {
        const Bucket run = runs[i];
        const Record bare{tables.curve().pivots()[i]};
        const auto parked = spare_buffer(memory).from(row_start + run.start);
        for_each_slot<kLanes>(
            greater(run.result_start, start) + lane_id(), lesser(run.result_start + run.size, end),
            [&](u64 position) {
              return kHasPayload ? parked.load(position - run.result_start) : bare;
            },
            [&](u64 position, Record record) {
              io.store<true>(row_start + position, record, row_start);
            });
      }
    }
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    finish(const BucketMemory memory, const BucketJob job) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBuckets) return;
  const Finish finish{memory, job, {memory, job, 1, 0}, *reinterpret_cast<Shared*>(dynamic_shared)};
  finish.sort_buckets();
  const BucketState& state = *memory.state;
  if (state.has_pivots && (!kHasPayload || state.parks_pivots)) finish.write_pivots();
}

}  // namespace cupyprims::detail
