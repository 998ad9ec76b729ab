// Sorts each bucket on chip, and writes it to the results. Bare pivots were only counted, so it also
// writes each of those so many times.
//
// Parameters: those of bucket_io.cuh; kThreads, kItems, kBinsPerThread (see SpreadSort), kRadixBits
// and kWordBits (see RecordSort), kBlocksPerSm and kSharedBytes.
#include "sort/buckets/oversized.cuh"
#include "sort/buckets/record_sort.cuh"
#include "sort/buckets/spread_sort.cuh"

namespace cupyprims::detail {

using Sorter = Choose<kHasPayload, RecordSort<kThreads, kItems, kRadixBits, kWordBits>,
                      SpreadSort<Key, kThreads, kItems, kBinsPerThread>>;
using Oversized = OversizedBucket<kThreads, kThreads * kItems>;

struct FinishJob {
  u64 status_bytes;  // of the look-back table
};

struct Shared {
  Sorter::Storage sorter;
  Oversized::Storage oversized;
  Bucket buckets[2];  // this one and the next: registers are too few to keep them
};

static_assert(sizeof(Shared) <= kSharedBytes);

struct Finish {
  const BucketMemory& memory;
  const BucketJob& job;
  const BucketIo io;
  Shared& shared;

  // Oversized buckets take longest, so they go first. A block draws them one at a time.
  __device__ __forceinline__ void sort_oversized_buckets() const {
    BucketState& state = *memory.state;
    while (state.oversized_buckets > 0) {
      __syncthreads();
      if (threadIdx.x == 0) {
        const u32 number = atomicAdd(&state.oversized_tickets, 1u);
        shared.buckets[1] = number < state.oversized_buckets ? memory.buckets[-1 - int(number)] : Bucket{};
      }
      __syncthreads();
      const Bucket bucket = shared.buckets[1];
      if (bucket.size == 0) return;
      const u64 row_start = bucket.row * job.length;
      const auto staged = Sorter(shared.sorter, 0).staged();
      Oversized{memory, io, bucket, row_start, shared.oversized}.for_each_piece(
          staged, [&](u32 size, u32 result_start) {
            const Sorter sorter(shared.sorter, size);
            sorter.sort([&](u32 first, u32 distance) { return staged.load(first + distance); });
            write_out(sorter, {bucket.row, size, 0, result_start});
          });
    }
  }

  __device__ __forceinline__ Bucket listed(u32 number) const {
    return number < memory.state->buckets ? memory.buckets[number] : Bucket{};
  }

  __device__ __forceinline__ void sort_buckets() const {
    const bool draws = threadIdx.x == kThreads - 1;  // its warp is the likeliest to be idle
    const auto draw = [&] { return listed(atomicAdd(&memory.state->bucket_tickets, 1u)); };
    if (draws) shared.buckets[0] = draw();
    for (u32 turn = 0;; turn ^= 1) {
      __syncthreads();
      const Bucket& bucket = shared.buckets[turn];
      if (bucket.size == 0) return;
      if (draws) {
        const Bucket next = shared.buckets[turn ^ 1] = draw();
        io.prefetch<false>(next.row * job.length + next.start, next.size);
      }

      const Sorter sorter(shared.sorter, bucket.size);
      sorter.sort([&, start = bucket.row * job.length + bucket.start](u32 first, u32 distance) {
        return io.fetch<false>({start + first}, distance);
      });
      write_out(sorter, bucket);
    }
  }

  // Threads are rotated so that each warp's writes fill whole cache lines.
  __device__ __forceinline__ void write_out(const Sorter& sorter, const Bucket& bucket) const {
    const u64 row_start = bucket.row * job.length, start = row_start + bucket.result_start;
    for_each_slot<kThreads>(
        (threadIdx.x + kThreads - u32(start) % kLanes) % kThreads, bucket.size,
        [&](u32 slot) { return sorter.sorted(slot); },
        [&](u32 slot, Record record) { io.store<true>(start + slot, record, row_start); });
  }

  // A warp takes one stretch of the results at a time, so the work is even whatever the counts are.
  __device__ __forceinline__ void write_bare_pivots() const {
    constexpr u32 kStretch = 4096, kWarps = kThreads / kLanes;
    const u32 in_row = u32((job.length - 1) / kStretch + 1);
    for (u32 number = blockIdx.x * kWarps + warp_id(); number < job.rows * in_row;
         number += gridDim.x * kWarps) {
      const u32 row = number / in_row, start = number % in_row * kStretch, end = start + kStretch;
      const RowTables tables(memory, job, row);
      const Span* runs = tables.pivot_runs();
      const u32 pivots = tables.curve().fit.pivots;
      u32 pivot = count_leading(pivots, [&](u32 i) { return runs[i].end() <= start; });
      for (; pivot < pivots && runs[pivot].start < end; ++pivot) {
        const Key bits = Map::decode(tables.curve().pivots()[pivot], Key(job.flip));
        Key* results = static_cast<Key*>(memory.output.keys) + row * job.length;
        const u32 last = lesser(runs[pivot].end(), end);
        for (u32 i = greater(runs[pivot].start, start) + lane_id(); i < last; i += kLanes) {
          results[i] = bits;
        }
      }
    }
  }

  __device__ __forceinline__ void clear_for_the_pivots_pass(u64 status_bytes) const {
    uint4* packs = static_cast<uint4*>(memory.tile_status);
    const u32 first = blockIdx.x * kThreads + threadIdx.x;
    for (u64 i = first; i < status_bytes / 16; i += gridDim.x * kThreads) packs[i] = {};
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    finish(const BucketMemory memory, const BucketJob job, const FinishJob own) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBuckets) return;
  const Finish finish{memory, job, {memory, job, 1, 0}, *reinterpret_cast<Shared*>(dynamic_shared)};
  finish.sort_oversized_buckets();
  finish.sort_buckets();
  if (!memory.state->has_pivots) return;
  kHasPayload ? finish.clear_for_the_pivots_pass(own.status_bytes) : finish.write_bare_pivots();
}

}  // namespace cupyprims::detail
