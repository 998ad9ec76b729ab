// How records leave a block: for a buffer, or for the results.
#pragma once

#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

constexpr int kBatch = 4;  // records whose lookups are in flight together; 2 to 8 are within 2%

struct Write {
  u64 index;
  Record record;
};

// Calls `send(prepare(first, distance))` for a thread's slots from `first` on, a block's width
// apart. It works in batches, because a store holds back every load behind it.
template <int kThreads, class Prepare, class Send>
__device__ __forceinline__ void for_each_slot(u32 first, u32 end, Prepare prepare, Send send) {
#pragma unroll 1
  for (; first + (kBatch - 1) * kThreads < end; first += kBatch * kThreads) {
    Write writes[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) writes[i] = prepare(first, i * kThreads);
#pragma unroll
    for (const Write& write : writes) send(write);
  }
#pragma unroll 1
  for (; first < end; first += kThreads) send(prepare(first, 0));
}

// Writes a record to the results. A merged zero or NaN gets its own bits again from the input.
template <class AnyRecord>
__device__ __forceinline__ void store_result(const BucketMemory& memory, const BucketJob& job,
                                             u64 index, AnyRecord record) {
  const BucketIo io(memory, job, 2, 0);
  if constexpr (kIsIndexed && kWritesKeys) {
    if (Map::can_tie(record.key)) {
      record.key = io.encode(io.fetch<true>({record.payload}, 0).key);
    }
  }
  io.store<true>(index, record, 0);
}

}  // namespace cupyprims::detail
