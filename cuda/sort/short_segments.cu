// Sorts short segments with the networks of short_rows.cu, and copies what is in no segment.
//
// Parameters: those of on_chip.cuh; Position; kThreads, kMostItems (for each lane),
// and kBlocksPerSm.
#include "block/networks.cuh"
#include "block/numbered_key.cuh"
#include "rows/batch.cuh"
#include "sort/on_chip.cuh"

namespace cupyprims::detail {

using Item = Widened<Key>;
using Payload = Choose<kIsVoid<Piece>, Index, Piece>;

struct Arrays {
  const Key* keys;
  const Payload* values;
  Key* sorted_keys;
  Payload* payloads;
};

template <int kItems>
__device__ __forceinline__ void sort_batch(const Arrays& arrays, const Job& job,
                                           const Batch<Item, Position, kItems>& batch) {
  Item items[kItems];
  batch.load(arrays.keys, job.bits_of(kAllOnes<Key>), items);
  if constexpr (!kTracksOrigins) {
#pragma unroll
    for (Item& item : items) item = job.comparable(Key(item));
    sort_across_lanes(items, batch.team);
    batch.stage([&](int i) { return job.bits_of(Key(items[i])); });
    batch.store(arrays.sorted_keys, 1, [](Item bits, u64) { return Key(bits); });
  } else {
    decltype(numbered(Key(), 0)) keys[kItems];
#pragma unroll
    for (int i = 0; i < kItems; ++i)
      keys[i] = numbered(job.comparable(Key(items[i])), batch.position(i));
    sort_across_lanes(keys, batch.team);
    batch.stage([&](int i) { return u16(keys[i]); });

    // A short segment is gathered from the cache.
    if (arrays.sorted_keys) {
      batch.store(arrays.sorted_keys, 1, [&](u32 origin, u64 start) {
        return canonical(Dtype(), __ldg(arrays.keys + start + origin));
      });
    }
    if (kIsVoid<Piece> && arrays.payloads) {
      batch.store(arrays.payloads, 1, [](u32 origin, u64) { return Payload(origin); });
    }
    for (u32 piece = 0; !kIsVoid<Piece> && piece < job.pieces; ++piece) {
      batch.store(arrays.payloads + piece, job.pieces, [&](u32 origin, u64 start) {
        return __ldg(arrays.values + (start + origin) * job.pieces + piece);
      });
    }
  }
}

// An element outside all segments has the index -1.
__device__ __forceinline__ void copy_outside(const Arrays& arrays, const Job& job) {
  if (job.listed.survey->is_bad) return;
  const Offsets& offsets = job.listed.offsets;
  const u64 begin = offsets[0], inside = offsets[offsets.segments] - begin;
  for (u64 i = blockIdx.x * kThreads + threadIdx.x; i < job.rows.length - inside;
       i += gridDim.x * kThreads) {
    const u64 at = i < begin ? i : i + inside;
    if (arrays.sorted_keys) arrays.sorted_keys[at] = canonical(Dtype(), arrays.keys[at]);
    if (kIsVoid<Piece> && arrays.payloads) arrays.payloads[at] = kAllOnes<Payload>;
    for (u64 piece = at * job.pieces; piece < (at + 1) * job.pieces; ++piece) {
      arrays.payloads[piece] = arrays.values[piece];
    }
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    short_segments(const Memory memory, const Job job) {
  __shared__ BatchStorage<Item, Position, kMostItems> storage[kThreads / kLanes];
  const auto arrays = bit_cast<Arrays>(memory);
  for_each_batch(
      job.listed, storage, [&](const auto& batch) { sort_batch(arrays, job, batch); },
      [](u64) { return true; });
  copy_outside(arrays, job);
}

}  // namespace cupyprims::detail
