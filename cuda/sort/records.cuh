// A key with its payload, and arrays of them in shared or global memory.
#pragma once

#include "common/ptx.cuh"
#include "common/types.cuh"

namespace cupyprims::detail {

struct NoPayload {};

template <class Payload>
constexpr int kPayloadBytes = sizeof(Payload);
template <>
constexpr int kPayloadBytes<NoPayload> = 0;

template <class Key, class Payload>
struct KeyRecord {
  Key key;
  Payload payload;
};

// Two words that travel together are interleaved in `keys`: that halves the memory instructions and
// doubles the length of the runs that a scatter writes. Other records are kept as two columns.
template <class Key, class Payload>
struct RecordArray {
  static constexpr bool kHasPayload = kPayloadBytes<Payload> > 0;
  static constexpr bool kInterleaved = sizeof(Key) == 4 && kPayloadBytes<Payload> == 4;

  void* keys;
  void* payloads;

  __device__ __forceinline__ KeyRecord<Key, Payload> load(u64 index) const {
    if constexpr (kInterleaved) {
      const uint2 words = static_cast<const uint2*>(keys)[index];
      return {words.x, words.y};
    } else if constexpr (kHasPayload) {
      return {static_cast<const Key*>(keys)[index], static_cast<const Payload*>(payloads)[index]};
    } else {
      return {static_cast<const Key*>(keys)[index]};
    }
  }

  // The array must be in global memory.
  __device__ __forceinline__ RecordArray from(u64 index) const {
    if constexpr (kInterleaved) {
      return {global_base(static_cast<uint2*>(keys) + index)};
    } else {
      return {global_base(static_cast<Key*>(keys) + index),
              global_base(static_cast<Payload*>(payloads) + index)};
    }
  }

  __device__ __forceinline__ void prefetch(u64 index, u32 count) const {
    if constexpr (kInterleaved) {
      prefetch_to_l2(static_cast<const uint2*>(keys) + index, count);
    } else {
      prefetch_to_l2(static_cast<const Key*>(keys) + index, count);
      if constexpr (kHasPayload)
        prefetch_to_l2(static_cast<const Payload*>(payloads) + index, count);
    }
  }

  __device__ __forceinline__ void store(u64 index, KeyRecord<Key, Payload> record) const {
    if constexpr (kInterleaved) {
      static_cast<uint2*>(keys)[index] = {record.key, record.payload};
    } else {
      static_cast<Key*>(keys)[index] = record.key;
      if constexpr (kHasPayload) static_cast<Payload*>(payloads)[index] = record.payload;
    }
  }
};

}  // namespace cupyprims::detail
