// Brings together the bare keys of each bucket, and drops the pivots. Each key is read once and
// written once. If the buckets are many, a first launch gathers groups of adjacent ones, and a
// second the buckets of each group. What a launch gathers are its "parts".
//
// As in a pass over a digit, a block counts a tile, stages it in order and writes the runs out. But
// order within a part does not matter. So a run's start comes from one atomic, with no look-back,
// and lanes have counters of their own, so that they do not meet in a bank whatever the keys are.
//
// Parameters: those of bucket_io.cuh; kIsFirst, kMostParts, kCopies (of each counter), kThreads,
// kItems (for each thread) and kSharedBytes (without the curve).
#include "sort/buckets/bucket_io.cuh"
#include "sort/buckets/part_counters.cuh"
#include "sort/buckets/staged_runs.cuh"
#include "sort/buckets/tiling.cuh"

namespace cupyprims::detail {

// The last warp takes one item fewer, which makes each lane's count odd. With an even count, a tile
// whose keys all belong to one part, as in sorted input, would be staged through a few banks.
constexpr u32 kTileSize = kThreads * kItems - kLanes;

using Counters = PartCounters<kMostParts, kCopies, kThreads>;

struct Shared {
  Counters counters;
  Tiling<kIsFirst ? kLanes : kMostParts, kTileSize, kThreads> groups;
  Tile tile, next;  // registers are too few to keep them
  u32 staged;       // the tile's size without its pivots
  StagedRuns<kTileSize, kMostParts, kThreads> runs;
  alignas(16) Key keys[kTileSize];
  Fit<Key> fit;  // the curve's tables follow
};

static_assert(sizeof(Shared) - sizeof(Fit<Key>) <= kSharedBytes && kTileSize < 1 << 16);

// With `kUsual`, the methods serve only a full tile and a plain curve, and have no branches.
struct Partition {
  static constexpr u32 kPartBits = kMostParts <= 256 ? 8 : 16, kPartsInWord = 32 / kPartBits;

  const BucketMemory& memory;
  const BucketJob& job;
  const PartitionJob& own;
  const BucketIo io;
  Shared& shared;
  const KeyCurve curve{&shared.fit, job.curve};

  Key keys[kItems];
  u32 packed_parts[(kItems + kPartsInWord - 1) / kPartsInWord];
  u32 moved_items[(kItems + 31) / 32];  // a bit for each that holds a key, and no pivot

  __device__ __forceinline__ void run() {
    Tile &tile = shared.tile, &next = shared.next;
    if constexpr (!kIsFirst) {
      shared.groups.cut(threadIdx.x < kMostParts ? memory.state->groups[threadIdx.x]
                                                 : BucketSpan{});
    }
    find(blockIdx.x, next);
    __syncthreads();
    fetch(next);

    for (bool has_curve = false; next.span.size > 0; has_curve = job.rows == 1) {
      if (!has_curve) curve.copy<kThreads>(RowTables(memory, job, row_of(next)).curve());
      if (threadIdx.x == 0) tile = next;
      shared.counters.clear();
      __syncthreads();

      // Memory would idle until this tile is staged, so it brings the next one to the cache.
      if (find(tile.number + gridDim.x, next))
        io.prefetch<kIsFirst>(start_of(next), next.span.size);
      shared.runs.clear();
      const bool is_usual = tile.span.size == kTileSize && shared.fit.is_plain;
      is_usual ? count<true>(kTileSize) : count<false>(tile.span.size);
      __syncthreads();

      const auto own_runs = shared.counters.scan(cursors(tile), shared.runs, shared.staged);
      __syncthreads();

      shared.runs.count_marks(shared.staged);
      is_usual ? stage<true>() : stage<false>();
      own_runs.direct(shared.runs);
      const auto target = io.target().from(row_of(tile) * job.length);
      __syncthreads();

      // Write this tile out while the next one arrives.
      fetch(next);
      shared.runs.for_each_slot(
          {0, shared.staged}, [&](u64 slot, bool) { return shared.keys[slot]; },
          [&](u32 position, Key key) { target.store(position, {key}); });
    }
  }

  // A tile's source is a row in the first launch, and a group of the only row in the second.
  static __device__ __forceinline__ u32 row_of(const Tile& tile) {
    return kIsFirst ? tile.source : 0;
  }

  __device__ __forceinline__ u64 start_of(const Tile& tile) const {
    return row_of(tile) * job.length + tile.span.start;
  }

  // Tiles are numbered from the end, which the previous kernel left in the cache. Returns true in
  // the thread that found the tile, if there is one.
  __device__ __forceinline__ bool find(u32 number, Tile& tile) const {
    if constexpr (!kIsFirst) return shared.groups.find(number, tile);
    if (threadIdx.x != 0) return false;
    const u32 tiles = u32(job.rows * own.tiles_in_row.value), size = u32(own.tile_size);
    const auto [row, tiles_before] = own.tiles_in_row.divide(tiles - 1 - lesser(number, tiles - 1));
    const u32 start = tiles_before * size;
    tile = {{start, number < tiles ? lesser(u32(job.length) - start, size) : 0}, number, row};
    return number < tiles;
  }

  __device__ __forceinline__ bool gathers_groups() const { return kIsFirst && job.passes > 1; }

  __device__ __forceinline__ u32* cursors(const Tile& tile) const {
    if (gathers_groups()) return memory.state->group_cursors;
    const u32 first_bucket = kIsFirst ? 0 : tile.source << u32(job.group_bits);
    return RowTables(memory, job, row_of(tile)).cursors() + first_bucket;
  }

  __device__ __forceinline__ u32 part_of(u32 bucket) const {
    const u32 bits = u32(job.group_bits);
    return kIsFirst ? bucket >> bits : bucket & ((1 << bits) - 1);
  }

  template <bool kFull>
  static __device__ __forceinline__ bool holds(u32 size, int item) {
    if constexpr (kFull) return item < kItems - 1 || threadIdx.x < kThreads - kLanes;
    return item * kThreads < int(size - threadIdx.x);
  }

  template <bool kUsual>
  __device__ __forceinline__ bool moves(int item) const {
    return kUsual ? holds<true>(kTileSize, item) : moved_items[item / 32] >> item % 32 & 1;
  }

  template <bool kFull>
  __device__ __forceinline__ void fetch_items(u64 first, u32 size) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      keys[i] = holds<kFull>(size, i) ? io.fetch<kIsFirst>({first}, i * kThreads).key : 0;
    }
  }

  __device__ __forceinline__ void fetch(const Tile& tile) {
    const u64 first = start_of(tile) + threadIdx.x;
    const u32 size = tile.span.size;
    size == kTileSize ? fetch_items<true>(first, size) : fetch_items<false>(first, size);
  }

  template <bool kUsual>
  __device__ __forceinline__ void count(u32 size) {
    for (u32& word : moved_items) word = 0;
    const u32 first_pivot = job.first_pivot();
    const auto key_at = [&](int i) { return kIsFirst ? keys[i] = job.key_of(keys[i]) : keys[i]; };
    const auto is_needed = [&](int i) { return kUsual || i * kThreads < size; };
    curve.classify<kUsual, kItems>(key_at, is_needed, [&](int i, u32 key_class) {
      const bool is_moved =
          holds<kUsual>(size, i) & (kUsual || !kIsFirst || key_class < first_pivot);
      const u32 part = kUsual || is_moved ? part_of(key_class) : 0;
      u32& word = packed_parts[i / kPartsInWord];
      word = i % kPartsInWord ? word + (part << i % kPartsInWord * kPartBits) : part;
      if (!kUsual) moved_items[i / 32] |= u32(is_moved) << i % 32;
      shared.counters.take(part, is_moved);
    });
  }

  // This goes in batches, because a store holds back every atomic behind it.
  template <bool kUsual>
  __device__ __forceinline__ void stage() {
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      const int end = lesser(first + kBatch, kItems);
      u32 slots[kBatch] = {};
#pragma unroll
      for (int i = first; i < end; ++i) {
        const u32 selector = kPartBits == 8 ? 0x4440 + i % 4 : 0x4410 + i % 2 * 0x22;
        const u32 part = __byte_perm(packed_parts[i / kPartsInWord], 0, selector);
        slots[i - first] = shared.counters.take(part, moves<kUsual>(i));
      }
#pragma unroll
      for (int i = first; i < end; ++i) {
        if (moves<kUsual>(i)) shared.keys[slots[i - first]] = keys[i];
      }
    }
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    partition(const BucketMemory memory, const BucketJob job, const PartitionJob own) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBuckets || memory.state->has_only_pivots()) return;
  const BucketIo io(memory, job, kIsFirst ? 0 : 1, kIsFirst ? u32(job.passes) : 1);
  Partition{memory, job, own, io, *reinterpret_cast<Shared*>(dynamic_shared)}.run();
}

}  // namespace cupyprims::detail
