// Copies a row to the results for as long as it turns out to be in order already.
//
// If all of it is, the sort is done, in one read and one write. Otherwise another strategy writes
// the results again, and most inputs show that within their first few keys.
//
// Parameters: Dtype, kPayloadKind, Payload, Result, kWritesKeys (see RecordIo); kThreads and kItems
// (for each thread and tile).
#include "common/collectives.cuh"
#include "common/complex_keys.cuh"
#include "sort/record_io.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;
using CopyIo = RecordIo<Map, kPayloadKind, Payload, Result, kWritesKeys>;

constexpr u32 kTileSize = kThreads * kItems;

struct Copy {
  const Memory& memory;
  const Job& job;
  const CopyIo io;

  __device__ __forceinline__ Key comparable(Key bits) const {
    const Key key = Map::encode(bits, Key(job.flip));
    return Map::kIsFloat ? Map::merge_ties(key) : key & Key(job.range_mask);
  }

  __device__ __forceinline__ bool descends_at(u64 position) const {
    const Key* keys = static_cast<const Key*>(memory.input.keys) + position;
    return comparable(keys[0]) < comparable(keys[position ? -1 : 0]);
  }

  // Takes `kCount` elements, a block's width apart. Returns whether any is less than the one
  // before.
  template <int kCount>
  __device__ __forceinline__ bool take(u64 first) const {
    CopyIo::Record records[kCount];
    bool descends = false;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      records[i] = io.fetch<true>({first, first}, i * kThreads);
      descends |= descends_at(first + i * kThreads);
    }
    if (kPayloadKind == PayloadKind::kNothing && memory.output.keys == memory.input.keys)
      return descends;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      records[i].key = io.encode(records[i].key);
      io.store<true>(first + i * kThreads, records[i], 0);
    }
    return descends;
  }

  __device__ __forceinline__ bool take_tile(u64 start) const {
    if (start + kTileSize <= job.length) return take<kItems>(start + threadIdx.x);
    bool descends = false;
#pragma unroll 1
    for (u64 i = start + threadIdx.x; i < job.length; i += kThreads) descends |= take<1>(i);
    return descends;
  }
};

extern "C" __global__ void __launch_bounds__(kThreads)
    presorted(const Memory memory, const Job job) {
  const Copy copy{memory, job, {memory, job, 0, 0}};
  Control& control = *memory.control;
  if (__syncthreads_or(threadIdx.x < job.length && copy.descends_at(threadIdx.x))) return;

  for (u64 start = blockIdx.x * kTileSize; start < job.length; start += gridDim.x * kTileSize) {
    const bool is_refuted = threadIdx.x == 0 && load_relaxed(&control.has_descent);
    if (__syncthreads_or(copy.take_tile(start) || is_refuted)) {
      if (threadIdx.x == 0) store_relaxed(&control.has_descent, 1u);
      return;
    }
  }
  if (threadIdx.x == 0 && atomicAdd(&control.blocks_in_order, 1u) == gridDim.x - 1) {
    control.strategy = Strategy::kCopy;
  }
}

}  // namespace cupyprims::detail
