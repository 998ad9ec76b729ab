// How records leave a block: for a buffer, or for the results.
#pragma once

#include "buckets/job.cuh"

namespace cupyprims::detail {

constexpr int kBatch = 4;  // records whose lookups are in flight together; 2 to 8 are within 2%

struct Delivery {
  u64 place;
  Record record;
};

// Calls `send(prepare(first, distance))` for a thread's slots from `first` on, a block's width
// apart. In batches, because a store holds back every load behind it.
template <int kThreads, class Prepare, class Send>
__device__ __forceinline__ void for_each_slot(u32 first, u32 end, Prepare prepare, Send send) {
#pragma unroll 1
  for (; first + (kBatch - 1) * kThreads < end; first += kBatch * kThreads) {
    Delivery deliveries[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) deliveries[i] = prepare(first, i * kThreads);
#pragma unroll
    for (const Delivery& delivery : deliveries) send(delivery);
  }
#pragma unroll 1
  for (; first < end; first += kThreads) send(prepare(first, 0));
}

// Writes a record to its place in the results.
template <class AnyRecord>
__device__ __forceinline__ void deliver(const BucketMemory& memory, const BucketJob& job, u64 place,
                                        AnyRecord record) {
  const BucketRoute route(memory, job, 2, 0);
  if constexpr (kIsIndexed && kWritesKeys) {
    if (Map::can_tie(record.key)) {
      record.key = route.encode(route.fetch<true>({record.payload}, 0).key);
    }
  }
  route.deliver<true>(place, record, 0);
}

}  // namespace cupyprims::detail
