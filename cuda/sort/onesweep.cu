// The passes of a stable LSD radix sort, over all rows. Each reads and writes every record once.
//
// A block takes a tile, counts its digits, stages it in shared memory in digit order, learns by
// look-back where each digit's run belongs, and writes the runs out. Ranking is one shared atomic a
// key, where ballots would cost 40 instructions. That is stable only on hardware that serves lanes
// in order, so the tile is checked as it is written, and ranked again by matching if it is wrong.
//
// Parameters: Dtype, kPayloadKind, Payload, Result, kWritesKeys (see RecordIo); kMergesTies;
// kTracksOrigins (records do not show their input order, so it is staged beside them); Offset
// (holds four times the size of all rows); kThreads, kItems (for each thread), kBlocksPerSm,
// kSharedBytes, kPasses, kTakesSegments; and the tuned kLooksAhead, kWindow, kCommonShare,
// kRankBatch and kScatterBatch.
#include "common/complex_keys.cuh"
#include "sort/job.cuh"
#include "sort/lookback.cuh"
#include "sort/rank.cuh"
#include "sort/record_io.cuh"
#include "sort/records.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;
using PassIo = RecordIo<Map, kPayloadKind, Payload, Result, kWritesKeys>;
using Record = PassIo::Record;

constexpr u32 kTileSize = kThreads * kItems;
constexpr u32 kWarpRun = kLanes * kItems;
constexpr u32 kCommonCount = kTileSize / kCommonShare;

// Keys that will be decoded must keep their zeros and NaNs distinct, so ties are merged at each
// use. A tile of keys without payloads is "plain" if merging changes none of them. Most tiles are,
// once a pass has gathered the zeros and NaNs. Ties in a plain tile are identical, so it needs no
// origins.
constexpr bool kMergesAtEachUse = kMergesTies && kWritesKeys;

struct Tile {
  u32 number;
  u32 size;  // 0 if no tile is left
  u32 row;
  Location start;

  __device__ __forceinline__ bool opens_row() const { return start.position == 0; }

  __device__ __forceinline__ Location first_item() const {
    return {start.index + origin(0), start.position + origin(0)};
  }

  // Filler pads the warp that has the last key. Later warps have nothing to do.
  __device__ __forceinline__ bool reaches_warp() const { return warp_id() * kWarpRun < size; }

  __device__ __forceinline__ u32 padded_size() const {
    return (size + kWarpRun - 1) / kWarpRun * kWarpRun;
  }

  // Where a thread's item lies in the tile. A warp's items are one run, in rows of 32.
  static __device__ __forceinline__ u32 origin(int item) {
    return warp_id() * kWarpRun + item * kLanes + lane_id();
  }
};

struct Shared {
  DigitCounters<kThreads / kLanes> counters;
  u32 most_common;              // count << 8 | digit, or 0 if no digit reaches kCommonCount
  Offset run_offsets[kDigits];  // from a slot of the tile to its index in the target
  Tile tile, next;              // registers are too few to keep them
  u32 finished_tiles;           // by this block, in this pass
  Key zero;                     // see rank_and_stage
  u16 origins[kTracksOrigins ? kTileSize : 1];
  alignas(16) u8 records[kTileSize * (sizeof(Key) + kPayloadBytes<Payload>)];
};

static_assert(sizeof(Shared) <= kSharedBytes && kTileSize <= 1 << 16);

struct Sweep {
  const Memory& memory;
  const Job& job;
  const Pass& pass;
  const PassIo io;
  const Lookback<Offset, kWindow> lookback;
  Shared& shared;

  __device__ __forceinline__ void run() {
    Tile &tile = shared.tile, &next = shared.next;
    if (threadIdx.x == 0) shared.finished_tiles = shared.zero = 0;
    draw_ticket(next);
    __syncthreads();
    Record records[kItems];
    fetch(next, records);

    while (next.size > 0) {
      if (io.is_first) {
#pragma unroll
        for (Record& record : records) record.key = io.encode(record.key);
      }

      // Count, and tell later tiles at once.
      if (threadIdx.x == 0) {
        tile = next;
        shared.most_common = 0;
        ++shared.finished_tiles;
      }
      const bool is_plain = count_digits(next, records);
      look_ahead(tile);
      const u32 total = shared.counters.total();
      if (threadIdx.x < kDigits) publish(tile, total);
      if (total >= kCommonCount) atomicMax(&shared.most_common, total << kDigitBits | threadIdx.x);
      const u32 first_slot = shared.counters.scan(total);
      __syncthreads();

      // Stage in digit order, and learn where each digit's run belongs.
      if (tile.reaches_warp()) {
        is_plain ? rank_and_stage<true>(records) : rank_and_stage<false>(records);
      }
      if (threadIdx.x < kDigits) {
        shared.run_offsets[threadIdx.x] = run_start(tile, total) - first_slot;
      }

      // Later tiles wait for whoever holds a ticket, so draw one only after this block's own wait.
      draw_ticket(next);
      __syncthreads();

      // Write this tile out while the next one arrives.
      fetch(next, records);
      for (bool repaired = false;; repaired = true) {
        const bool in_order = is_plain ? scatter<true>(tile) : scatter<false>(tile);
        if (!__syncthreads_or(!in_order) || repaired) break;
        repair(tile);
      }
    }
  }

  __device__ __forceinline__ Tile tile_at(u32 number) const {
    if constexpr (kTakesSegments) {
      if (number >= memory.survey->parts()) return {};
      const Part part = memory.survey->tables.parts[number];
      const u64 position = u64(part.number) * kTileSize;
      const u32 size = u32(lesser<u64>(part.span.length - position, kTileSize));
      return {number, size, part.row, {part.span.start + position, position}};
    }
    const auto [rows_before, tiles_before] = job.tiles_in_row.divide(number);
    const u32 row = u32(pass.first_row) + rows_before * u32(pass.row_step);
    const u64 position = u64(tiles_before) * kTileSize;
    const u32 size = number < job.tiles ? u32(lesser<u64>(job.length - position, kTileSize)) : 0;
    return {number, size, row, {row * job.length + position, position}};
  }

  __device__ __forceinline__ void draw_ticket(Tile& tile) {
    if (threadIdx.x == 0) tile = tile_at(atomicAdd(&memory.control->tickets[pass.number], 1u));
  }

  // Prefetches a tile that some block will draw about when this block draws its next.
  __device__ __forceinline__ void look_ahead(const Tile& tile) const {
    if (!kLooksAhead || threadIdx.x != kThreads - 1) return;
    const Tile later = tile_at(tile.number + gridDim.x);
    if (io.is_first) return io.prefetch<true>(later.start.index, later.size);
    io.prefetch<false>(later.start.index, later.size);
  }

  // In these three functions, thread d looks after digit d.
  __device__ __forceinline__ Offset digit_start(const Tile& tile) const {
    if (sizeof(Key) == 1 && pass.number > 0) return tile.start.index;  // see choose_passes
    const auto* histograms = static_cast<const RowHistogram<Key, Offset>*>(memory.histograms);
    return histograms[tile.row].digit_starts[pass.number][threadIdx.x];
  }

  __device__ __forceinline__ void publish(const Tile& tile, u32 count) const {
    if (tile.opens_row()) return lookback.publish_total(tile.number, digit_start(tile) + count);
    lookback.publish_count(tile.number, count);
  }

  __device__ __forceinline__ Offset run_start(const Tile& tile, u32 count) const {
    return tile.opens_row() ? digit_start(tile) : lookback.resolve(tile.number, count);
  }

  template <bool kPlain>
  static __device__ __forceinline__ Key comparable(Key key) {
    return kMergesAtEachUse && !kPlain ? Map::merge_ties(key) : key;
  }

  template <bool kPlain = false>
  __device__ __forceinline__ u32 digit(Key key) const {
    return u32(comparable<kPlain>(key) >> u32(pass.shift)) & u32(pass.digit_mask);
  }

  // Returns whether the tile is plain, after a barrier.
  __device__ __forceinline__ bool count_digits(const Tile& tile, const Record (&records)[kItems]) {
    shared.counters.clear();
    bool merges = false;
    if (tile.reaches_warp()) {
#pragma unroll
      for (const Record& record : records) {
        shared.counters.count(digit(record.key));
        merges |= comparable<false>(record.key) != record.key;
      }
    }
    if constexpr (kMergesAtEachUse && kPayloadKind == PayloadKind::kNothing)
      return !__syncthreads_or(merges);
    __syncthreads();
    return false;
  }

  template <bool kFirst>
  __device__ __forceinline__ Record fetch_or_fill(const Tile& tile, Location location,
                                                  int item) const {
    if (Tile::origin(item) >= tile.size) {
      return io.filler<kFirst>(kTakesSegments ? tile.start.position + tile.size : job.length);
    }
    return io.fetch<kFirst>(location, item * kLanes);
  }

  template <bool kFirst>
  __device__ __forceinline__ void fetch_from(const Tile& tile, Record (&records)[kItems]) const {
    const Location location = tile.first_item();
    if (tile.size == kTileSize) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) records[i] = io.fetch<kFirst>(location, i * kLanes);
    } else {
#pragma unroll
      for (int i = 0; i < kItems; ++i) records[i] = fetch_or_fill<kFirst>(tile, location, i);
    }
  }

  __device__ __forceinline__ void fetch(const Tile& tile, Record (&records)[kItems]) const {
    io.is_first ? fetch_from<true>(tile, records) : fetch_from<false>(tile, records);
  }

  __device__ __forceinline__ PassIo::Buffer staged() const {
    return {shared.records, shared.records + kTileSize * sizeof(Key)};
  }

  template <bool kPlain = false>
  __device__ __forceinline__ void stage(u32 slot, Record record, int item) {
    staged().store(slot, record);
    if constexpr (kTracksOrigins && !kPlain) shared.origins[slot] = u16(Tile::origin(item));
  }

  // This works in batches, because a shared store holds back every atomic behind it.
  template <bool kPlain, class Rank>
  __device__ __forceinline__ void stage_all(const Record (&records)[kItems], Rank rank) {
#pragma unroll
    for (int first = 0; first < kItems; first += kRankBatch) {
      const int count = lesser(kRankBatch, kItems - first);
      u32 slots[kRankBatch];
#pragma unroll
      for (int i = 0; i < count; ++i) slots[i] = rank(digit<kPlain>(records[first + i].key));
#pragma unroll
      for (int i = 0; i < count; ++i) stage<kPlain>(slots[i], records[first + i], first + i);
    }
  }

  template <bool kPlain>
  __device__ __forceinline__ void rank_and_stage(Record (&records)[kItems]) {
    // The compiler would keep every digit from the count, and spill. Deriving them again is nearly
    // free, and a zero that it cannot see through makes it do so.
    const Key zero = shared.zero;
#pragma unroll
    for (Record& record : records) record.key ^= zero;

    auto& counters = shared.counters;
    if (shared.most_common) {
      const u32 common = shared.most_common % kDigits;
      u32 common_slot = counters.next_slot(common);
      stage_all<kPlain>(
          records, [&](u32 digit) { return counters.rank_around(digit, common, common_slot); });
    } else {
      stage_all<kPlain>(records, [&](u32 digit) { return counters.rank_by_atomic(digit); });
    }
  }

  // Orders records whose keys tie so far. Bare keys need nothing: later passes order those that
  // differ, and the rest are identical.
  template <bool kPlain, class AnyRecord>
  __device__ __forceinline__ auto tiebreak(u32 slot, AnyRecord record) const {
    if constexpr (kTracksOrigins && !kPlain) {
      return shared.origins[slot];
    } else if constexpr (kPayloadKind != PayloadKind::kNothing) {
      return record.payload;
    } else {
      return 0;
    }
  }

  // The tile came in sorted by the earlier digits, ties in input order. So it was ranked stably if
  // it is now sorted in that sense by this digit too.
  template <bool kPlain>
  __device__ __forceinline__ bool follows_in_order(u32 slot, Record record) const {
    const u32 before = greater(slot, 1u) - 1;
    const Record previous = staged().load(before);
    const Key sorted_mask = Key(u128(pass.sorted_mask[1]) << 64 | pass.sorted_mask[0]);
    const Key low = comparable<kPlain>(previous.key) & sorted_mask;
    const Key high = comparable<kPlain>(record.key) & sorted_mask;
    return (low < high) |
           ((low == high) & (tiebreak<kPlain>(before, previous) <= tiebreak<kPlain>(slot, record)));
  }

  // Writes the staged tile out. Returns false in some thread if it is not in stable order.
  template <bool kPlain>
  __device__ __forceinline__ bool scatter(const Tile& tile) const {
    return io.is_last ? scatter_slots<kPlain, true>(tile) : scatter_slots<kPlain, false>(tile);
  }

  template <bool kPlain, bool kLast>
  __device__ __forceinline__ bool scatter_slots(const Tile& tile) const {
    bool in_order = true;
    if (tile.size == kTileSize) {
#pragma unroll kScatterBatch
      for (int i = 0; i < kItems; ++i)
        in_order &= scatter_slot<kPlain, kLast>(tile, i * kThreads + threadIdx.x);
    } else {
      u32 slot = threadIdx.x;
#pragma unroll 1
      for (; slot < tile.size; slot += kThreads) {
        in_order &= scatter_slot<kPlain, kLast>(tile, slot);
      }
#pragma unroll 1
      for (; slot < tile.padded_size(); slot += kThreads) in_order &= holds_filler<kPlain>(slot);
    }
    return in_order;
  }

  template <bool kPlain, bool kLast>
  __device__ __forceinline__ bool scatter_slot(const Tile& tile, u32 slot) const {
    const Record record = staged().load(slot);
    const Offset index = shared.run_offsets[digit<kPlain>(record.key)] + slot;
    io.store<kLast>(
        index, record,
        kTakesSegments ? tile.start.index - tile.start.position : tile.row * job.length);
    return follows_in_order<kPlain>(slot, record);
  }

  // The padding must hold only filler. Being in order does not prove that, because a bare key can
  // tie with the filler on the digits sorted so far.
  template <bool kPlain>
  __device__ __forceinline__ bool holds_filler(u32 slot) const {
    const Record record = staged().load(slot);
    return follows_in_order<kPlain>(slot, record) & (record.key == kAllOnes<Key>);
  }

  // Stages the tile again, by matching, to be written over the same indices. The source is still
  // whole, because no pass writes what it reads. Rolled loops keep this cold path small.
  __device__ __forceinline__ void repair(const Tile& tile) {
    const auto reread = [&](int item) {
      if (!io.is_first) return fetch_or_fill<false>(tile, tile.first_item(), item);
      Record record = fetch_or_fill<true>(tile, tile.first_item(), item);
      record.key = io.encode(record.key);
      return record;
    };
    const int items = tile.reaches_warp() ? kItems : 0;
    auto& counters = shared.counters;
    counters.clear();
#pragma unroll 1
    for (int i = 0; i < items; ++i) counters.count(digit(reread(i).key));
    __syncthreads();
    counters.scan(counters.total());
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < items; ++i) {
      const Record record = reread(i);
      stage(counters.rank_by_matching(digit(record.key)), record, i);
    }
    __syncthreads();
  }
};

struct Passes {
  Pass passes[kPasses];
};

// Waits until every tile of a pass is written. A block comes here only once all have been drawn, so
// it waits only for blocks that are running.
__device__ __forceinline__ void wait_for_all_tiles(u32& finished, u32 own, u32 tiles) {
  if (threadIdx.x == 0) {
    __threadfence();
    for (u32 seen = atomicAdd(&finished, own) + own; seen < tiles;) seen = load_relaxed(&finished);
    __threadfence();
  }
  __syncthreads();
}

// One launch runs all the passes, which spares a short sort most of its time on the host.
extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    onesweep(const Memory memory, const Job job, const __grid_constant__ Passes all) {
  extern __shared__ uint4 dynamic_shared[];
  Shared& shared = *reinterpret_cast<Shared*>(dynamic_shared);
  const u32 tiles = kTakesSegments ? memory.survey->parts() : u32(job.tiles);
  if (kTakesSegments ? tiles == 0 : memory.control->strategy != Strategy::kDigits) return;

  u32 remaining = choose_passes(memory.control->varying_digits, job.overlaps);
#pragma unroll 1
  for (u32 passes_before = 0;; ++passes_before) {
    const Pass& pass = all.passes[__ffs(remaining) - 1];
    remaining &= remaining - 1;
    Sweep{memory,
          job,
          pass,
          {memory, job, passes_before, u32(__popc(remaining))},
          {memory.tile_status, threadIdx.x, passes_before},
          shared}
        .run();
    if (!remaining) return;
    u32& finished = memory.control->finished_tiles[pass.number];
    wait_for_all_tiles(finished, threadIdx.x ? 0 : shared.finished_tiles, tiles);
  }
}

}  // namespace cupyprims::detail
