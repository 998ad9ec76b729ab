// Where one pass reads and writes its records.
//
// The first pass that runs reads the caller's arrays and encodes the keys; the last decodes them
// and writes the results; in between, records alternate between two buffers. Which passes run is
// known only on the device, so every pass works out its own part.
#pragma once

#include "common/keys.cuh"
#include "sort/job.cuh"
#include "sort/records.cuh"

namespace cupyprims::detail {

// `Payload` is what a record carries, and `Result` what the caller gets beside each key.
template <class Map, Cargo kCargo, class Payload, class Result, bool kWritesKeys>
class Route {
 public:
  using Key = typename Map::Key;
  using Record = KeyRecord<Key, Payload>;
  using Buffer = RecordArray<Key, Payload>;

  __device__ __forceinline__ Route(const Job& job, u32 passes_before, u32 passes_after)
      : is_first(passes_before == 0),
        is_last(passes_after == 0),
        job_(job),
        source_(buffer(job, passes_after + 1)),
        target_(buffer(job, passes_after)) {}

  const bool is_first, is_last;

  // Only starts the loads: nothing here waits for their result.
  template <bool kFirst>
  __device__ __forceinline__ Record fetch(u64 index) const {
    if constexpr (!kFirst) return source_.load(index);
    Record record{static_cast<const Key*>(job_.input.keys)[index]};
    if constexpr (kCargo == Cargo::kValue) {
      record.payload = static_cast<const Payload*>(job_.input.payloads)[index];
    } else if constexpr (kCargo != Cargo::kNothing) {
      record.payload = Payload(index);
    }
    return record;
  }

  // Pads the last tile, as if fetched: the greatest key and the last index. That index is valid,
  // because a wrongly ranked tile is written out once before it is repaired.
  template <bool kFirst>
  __device__ __forceinline__ Record filler() const {
    Record record{kFirst ? Map::decode(kAllOnes<Key>, Key(job_.flip)) : kAllOnes<Key>};
    if constexpr (kCargo != Cargo::kNothing) record.payload = Payload(job_.length - 1);
    return record;
  }

  // For keys that the first pass fetched. Those that are never decoded can merge their ties now.
  __device__ __forceinline__ Key encode(Key bits) const {
    const Key key = Map::encode(bits, Key(job_.flip));
    return kWritesKeys ? key : Map::merge_ties(key);
  }

  template <bool kLast>
  __device__ __forceinline__ void deliver(u64 index, Record record) const {
    if constexpr (!kLast) {
      target_.store(index, record);
    } else {
      if constexpr (kWritesKeys) {
        static_cast<Key*>(job_.output.keys)[index] = Map::decode(record.key, Key(job_.flip));
      }
      Result* results = static_cast<Result*>(job_.output.payloads);
      if constexpr (kCargo == Cargo::kIndexOfValue) {
        results[index] = static_cast<const Result*>(job_.input.payloads)[record.payload];
      } else if constexpr (kCargo != Cargo::kNothing) {
        results[index] = Result(record.payload);
      }
    }
  }

 private:
  static __device__ __forceinline__ Buffer buffer(const Job& job, u32 passes_after) {
    const Columns columns = passes_after % 2 ? job.odd_buffer : job.even_buffer;
    return {columns.keys, columns.payloads};
  }

  const Job& job_;
  const Buffer source_, target_;
};

}  // namespace cupyprims::detail
