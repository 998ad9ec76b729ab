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

// Scratch memory for one copy of the records.
__device__ __forceinline__ BucketIo::Buffer spare_buffer(const BucketMemory& memory) {
  return {memory.spare_keys, memory.odd_buffer.payloads};
}

// The buffer that a stable pass writes, if so many come after it. If the buckets hold at most half
// of each row, the two halves of the spare buffer are enough, and the results are left to the
// pivots.
__device__ __forceinline__ BucketIo::Buffer buffer_for(const BucketMemory& memory,
                                                       const BucketJob& job, u32 passes_after) {
  const Columns columns = passes_after % 2 ? memory.odd_buffer : memory.even_buffer;
  if (passes_after % 2 || memory.state->parks_pivots) return {columns.keys, columns.payloads};
  return spare_buffer(memory).from(job.length / 2);
}

// Which pass a launch of a partition is, and how it cuts each row into tiles.
struct PartitionJob {
  Divisor<u32> tiles_in_row;
  u64 tile_size;
  u64 number;  // of the pass, from zero
};

}  // namespace cupyprims::detail
