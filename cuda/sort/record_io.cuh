// Where one pass reads and writes its records.
//
// The first pass that runs reads the caller's arrays and encodes the keys; the last decodes them
// and writes the results; in between, records alternate between two buffers. Which passes run is
// known only on the device, so every pass works out its own part.
#pragma once

#include "sort/job.cuh"
#include "sort/records.cuh"

namespace cupyprims::detail {

struct Location {
  u64 index;     // among the elements of all rows
  u64 position;  // within its own row
};

// `Payload` is what a record carries, and `Result` what the caller gets beside each key.
template <class Map, PayloadKind kPayloadKind, class Payload, class Result, bool kWritesKeys>
class RecordIo {
 public:
  using Key = typename Map::Key;
  using Record = KeyRecord<Key, Payload>;
  using Buffer = RecordArray<Key, Payload>;

  __device__ __forceinline__ RecordIo(const Memory& memory, const Job& job, u32 passes_before,
                                      u32 passes_after)
      : is_first(passes_before == 0),
        is_last(passes_after == 0),
        memory_(memory),
        job_(job),
        source_(buffer(passes_after + 1)),
        target_(buffer(passes_after)) {}

  // With other buffers than those that `memory` names.
  __device__ __forceinline__ RecordIo(const Memory& memory, const Job& job, u32 passes_before,
                                      u32 passes_after, Buffer source, Buffer target)
      : is_first(passes_before == 0),
        is_last(passes_after == 0),
        memory_(memory),
        job_(job),
        source_(source),
        target_(target) {}

  const bool is_first, is_last;

  __device__ __forceinline__ Buffer source() const { return source_; }
  __device__ __forceinline__ Buffer target() const { return target_; }

  // This only starts the loads, and does not wait for their result.
  template <bool kFirst>
  __device__ __forceinline__ Record fetch(Location from, u32 distance) const {
    const u64 index = from.index + distance;
    if constexpr (!kFirst) return source_.load(index);
    Record record{static_cast<const Key*>(memory_.input.keys)[index]};
    if constexpr (kPayloadKind == PayloadKind::kValue) {
      record.payload = static_cast<const Payload*>(memory_.input.payloads)[index];
    } else if constexpr (kPayloadKind != PayloadKind::kNothing) {
      record.payload = Payload(from.position + distance);
    }
    return record;
  }

  // One thread asks for records that will be fetched soon.
  template <bool kFirst>
  __device__ __forceinline__ void prefetch(u64 index, u32 count) const {
    if constexpr (!kFirst) return source_.prefetch(index, count);
    prefetch_to_l2(static_cast<const Key*>(memory_.input.keys) + index, count);
  }

  // Pads a row's last tile, as if fetched: the greatest key and the last index. That index is
  // valid, because a wrongly ranked tile is written out once before it is repaired.
  template <bool kFirst>
  __device__ __forceinline__ Record filler(u64 length) const {
    Record record{kFirst ? Map::decode(kAllOnes<Key>, Key(job_.flip)) : kAllOnes<Key>};
    if constexpr (kPayloadKind != PayloadKind::kNothing) record.payload = Payload(length - 1);
    return record;
  }

  // Encodes a key that the first pass fetched. If it is never decoded, its ties are merged now.
  __device__ __forceinline__ Key encode(Key bits) const {
    const Key key = Map::encode(bits, Key(job_.flip));
    return kWritesKeys ? key : Map::merge_ties(key);
  }

  template <bool kLast>
  __device__ __forceinline__ void store(u64 index, Record record, u64 row_start) const {
    if constexpr (!kLast) {
      target_.store(index, record);
    } else {
      if constexpr (kWritesKeys) {
        static_cast<Key*>(memory_.output.keys)[index] = Map::decode(record.key, Key(job_.flip));
      }
      Result* results = static_cast<Result*>(memory_.output.payloads);
      if constexpr (kPayloadKind == PayloadKind::kIndexOfValue) {
        const Result* values = static_cast<const Result*>(memory_.input.payloads);
        results[index] = values[row_start + record.payload];
      } else if constexpr (kPayloadKind != PayloadKind::kNothing) {
        results[index] = Result(record.payload);
      }
    }
  }

 private:
  __device__ __forceinline__ Buffer buffer(u32 passes_after) const {
    const Columns columns = passes_after % 2 ? memory_.odd_buffer : memory_.even_buffer;
    return {columns.keys, columns.payloads};
  }

  const Memory& memory_;
  const Job& job_;
  const Buffer source_, target_;
};

// Returns a bit for each pass that runs. A pass over a constant digit only copies, so it is
// skipped, with two exceptions. At least one pass must write the output. And if the even buffer
// overlaps the input, the count must be even, so that the first pass writes the odd buffer.
__device__ __forceinline__ u32 choose_passes(u32 varying_digits, bool overlaps) {
  u32 passes = varying_digits ? varying_digits : 1;
  if (overlaps && __popc(passes) % 2) passes |= passes + 1;  // adds the lowest idle pass
  return passes;
}

}  // namespace cupyprims::detail
