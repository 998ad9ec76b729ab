// Brings together the records of each group, or those of each bucket: its "parts". Each record is
// read once and written once.
//
// As in a pass over a digit, a block counts a tile, stages it in order and writes the runs out. But
// order within a part does not matter. So a run's start comes from one atomic, with no look-back,
// and lanes have counters of their own, so that they do not meet in a bank whatever the keys are.
//
// Parameters: those of job.cuh; kIsFirst and kIsLast (both, if there is only one group),
// kMostParts, kCopies (of each counter), kThreads, kItems (for each thread) and kSharedBytes.
#include "sort/buckets/part_counters.cuh"
#include "sort/buckets/tiling.cuh"
#include "sort/buckets/write_out.cuh"

namespace cupyprims::detail {

// The last warp takes one item fewer, which makes each lane's count odd. With an even count, a tile
// whose records all belong to one part, as in sorted input, would be staged through a few banks.
constexpr u32 kTileSize = kThreads * kItems - kLanes;

using Counters = PartCounters<kMostParts, kCopies, kThreads>;

struct Shared {
  KeyCurve::Tables tables;
  Counters counters;
  Tiling<kIsFirst ? kLanes : kMostParts, kTileSize, kThreads> tiling;
  Tile tile, next;              // registers are too few to keep them
  u32 run_offsets[kMostParts];  // from a slot of the tile to its index in the target
  alignas(16) u8 records[kTileSize * (sizeof(Key) + kPayloadBytes<Payload>)];
};

static_assert(sizeof(Shared) <= kSharedBytes);

struct Partition {
  static constexpr u32 kPartBits = kMostParts <= 256 ? 8 : 16, kPartsInWord = 32 / kPartBits;

  const BucketMemory& memory;
  const BucketJob& job;
  const BucketIo io;
  const KeyCurve curve;
  Shared& shared;

  Record records[kItems];
  u32 packed_parts[(kItems + kPartsInWord - 1) / kPartsInWord];

  __device__ __forceinline__ void run() {
    Tile &tile = shared.tile, &next = shared.next;
    shared.tiling.cut(source());
    shared.tiling.find(blockIdx.x, next);
    __syncthreads();
    fetch(next.span);

    while (next.span.size > 0) {
      if (threadIdx.x == 0) tile = next;
      shared.counters.clear();
      __syncthreads();

      // Memory would idle until this tile is staged, so it brings the next one to the cache.
      if (shared.tiling.find(tile.number + gridDim.x, next)) {
        io.prefetch<kIsFirst>(next.span.start, next.span.size);
      }
      tile.span.size == kTileSize ? count<true>(kTileSize) : count<false>(tile.span.size);
      __syncthreads();

      const auto offsets = shared.counters.scan(cursors(tile));
      __syncthreads();

      const u32 size = tile.span.size;
      size == kTileSize ? stage<true>(size) : stage<false>(size);
      Counters::for_each_own_part([&](u32 i, u32 part) { shared.run_offsets[part] = offsets[i]; });
      __syncthreads();

      // Write this tile out while the next one arrives.
      fetch(next.span);
      scatter(size);
    }
  }

  // Returns the span that the calling thread cuts into tiles: the whole input, or one group.
  __device__ __forceinline__ Span source() const {
    if (threadIdx.x >= (kIsFirst ? 1 : u32(job.groups))) return {};
    return kIsFirst ? Span{0, u32(job.length)}
                    : Span::between(memory.state->group_cursors, threadIdx.x);
  }

  __device__ __forceinline__ u32* cursors(Tile tile) const {
    if constexpr (!kIsLast) return memory.state->group_cursors;
    return memory.bucket_cursors + (kIsFirst ? 0 : job.first_bucket_of(tile.source));
  }

  __device__ __forceinline__ u32 part_of(Key key) const {
    const u32 number = curve.height(key) >> u32(kIsLast ? job.bucket_shift : job.group_shift);
    return kIsFirst ? number : number & (job.first_bucket_of(1) - 1);
  }

  template <bool kFull>
  static __device__ __forceinline__ bool holds(u32 size, int item) {
    if constexpr (kFull) return item < kItems - 1 || threadIdx.x < kThreads - kLanes;
    return item * kThreads < int(size - threadIdx.x);
  }

  __device__ __forceinline__ BucketIo::Buffer staged() const {
    return {shared.records, shared.records + kTileSize * sizeof(Key)};
  }

  template <bool kFull>
  __device__ __forceinline__ void fetch_items(Span span) {
    const u64 first = span.start + threadIdx.x;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      records[i] =
          holds<kFull>(span.size, i) ? io.fetch<kIsFirst>({first, first}, i * kThreads) : Record{};
    }
  }

  __device__ __forceinline__ void fetch(Span span) {
    span.size == kTileSize ? fetch_items<true>(span) : fetch_items<false>(span);
  }

  // These go in batches, because an atomic or a store holds back every lookup behind it.
  template <bool kFull>
  __device__ __forceinline__ void count(u32 size) {
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      const int end = lesser(first + kBatch, kItems);
      u32 parts[kBatch];
#pragma unroll
      for (int i = first; i < end; ++i) {
        if constexpr (kIsFirst) records[i].key = job.key_of(records[i].key);
        const u32 part = parts[i - first] = part_of(records[i].key);
        u32& word = packed_parts[i / kPartsInWord];
        word = i % kPartsInWord ? word + (part << i % kPartsInWord * kPartBits) : part;
      }
#pragma unroll
      for (int i = first; i < end; ++i) {
        if (holds<kFull>(size, i)) shared.counters.take(parts[i - first]);
      }
    }
  }

  template <bool kFull>
  __device__ __forceinline__ void stage(u32 size) {
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      const int end = lesser(first + kBatch, kItems);
      u32 slots[kBatch] = {};
#pragma unroll
      for (int i = first; i < end; ++i) {
        const u32 selector = kPartBits == 8 ? 0x4440 + i % 4 : 0x4410 + i % 2 * 0x22;
        const u32 part = __byte_perm(packed_parts[i / kPartsInWord], 0, selector);
        if (holds<kFull>(size, i)) slots[i - first] = shared.counters.take(part);
      }
#pragma unroll
      for (int i = first; i < end; ++i) {
        if (holds<kFull>(size, i)) staged().store(slots[i - first], records[i]);
      }
    }
  }

  // Neighbouring slots hold keys from the same few cells, so their parts are cheap to find again.
  __device__ __forceinline__ void scatter(u32 size) const {
    for_each_slot<kThreads>(
        threadIdx.x, size,
        [&](u32 first, u32 distance) {
          const Record record = staged().load(u64(first) + distance);
          return Write{shared.run_offsets[part_of(record.key)] + first + distance, record};
        },
        [&](Write write) { io.store<false>(write.index, write.record, 0); });
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    partition(const BucketMemory memory, const BucketJob job) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBuckets) return;
  Shared& shared = *reinterpret_cast<Shared*>(dynamic_shared);
  shared.tables.copy<kThreads>(memory.state->tables);

  const BucketIo io(memory, job, kIsFirst ? 0 : 1, kIsLast ? 1 : 2);
  Partition{memory, job, io, {memory.state->frame, shared.tables}, shared}.run();
}

}  // namespace cupyprims::detail
