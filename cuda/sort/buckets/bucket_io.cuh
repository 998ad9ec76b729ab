// The records that the partitions and the finish move.
//
// Parameters: those of job.cuh; kPayloadKind, Payload, Result and kWritesKeys (see RecordIo).
#pragma once

#include "sort/buckets/job.cuh"
#include "sort/record_io.cuh"

namespace cupyprims::detail {

using BucketIo = RecordIo<Map, kPayloadKind, Payload, Result, kWritesKeys>;
using Record = BucketIo::Record;

constexpr bool kHasPayload = kPayloadKind != PayloadKind::kNothing;
constexpr u32 kRecordBytes = sizeof(Key) + kPayloadBytes<Payload>;

// Keys that are not returned have had their ties merged on the way in.
__device__ __forceinline__ Key order_of(Record record) {
  return kWritesKeys ? comparable(record.key) : record.key;
}

// Calls `send(slot, prepare(slot))` for a thread's slots from `first` on, a block's
// width apart. It prepares a batch at a time, because a store holds back every load behind it.
template <int kThreads, class Prepare, class Send>
__device__ __forceinline__ void for_each_slot(u32 first, u32 end, Prepare prepare, Send send) {
#pragma unroll 1
  for (; first + (kBatch - 1) * kThreads < end; first += kBatch * kThreads) {
    decltype(prepare(first)) batch[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) batch[i] = prepare(first + i * kThreads);
#pragma unroll
    for (int i = 0; i < kBatch; ++i) send(first + i * kThreads, batch[i]);
  }
#pragma unroll 1
  for (; first < end; first += kThreads) send(first, prepare(first));
}

// How a partition cuts each row into equal tiles.
struct PartitionJob {
  Divisor<u32> tiles_in_row;
  u64 tile_size;
  u64 number;  // of the pass, from zero
};

}  // namespace cupyprims::detail
