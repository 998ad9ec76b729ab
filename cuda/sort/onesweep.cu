// One pass of a stable LSD radix sort: each record is read once and written once.
//
// A block takes a tile, counts its digits, stages it in shared memory in digit order, learns by
// look-back where each digit's run belongs, and writes the runs out. Ranking is one shared atomic a
// key, where ballots would cost 40 instructions. That is stable only on hardware that serves lanes
// in order, so the tile is checked as it is written, and ranked again by ballots if it is wrong.
//
// Parameters: Dtype, kCargo, Payload, Result, kWritesKeys (see Route); kMergesTies; kTracksOrigins
// (records do not show their input order, so it is staged beside them); Offset (holds four times
// the length); kThreads, kItems (for each thread), kBlocksPerSm, kSharedBytes; and the tuned
// kWindow, kCommonShare, kRankBatch and kScatterBatch.
#include "common/keys.cuh"
#include "sort/job.cuh"
#include "sort/lookback.cuh"
#include "sort/rank.cuh"
#include "sort/records.cuh"
#include "sort/route.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;
using PassRoute = Route<Map, kCargo, Payload, Result, kWritesKeys>;
using Record = PassRoute::Record;

constexpr u32 kTileSize = kThreads * kItems;
constexpr u32 kCommonCount = kTileSize / kCommonShare;

struct Shared {
  DigitCounters<kThreads / kLanes> counters;
  Offset digit_starts[kDigits];
  Offset run_offsets[kDigits];  // from a slot of the tile to its place in the target
  u32 most_common;              // count << 8 | digit, or 0 if no digit reaches kCommonCount
  u32 next_tile;
  Key zero;  // see rank_and_stage
  u16 origins[kTracksOrigins ? kTileSize : 1];
  alignas(16) u8 records[kTileSize * (sizeof(Key) + kPayloadBytes<Payload>)];
};

static_assert(sizeof(Shared) <= kSharedBytes && kTileSize <= 1 << 16);

struct Tile {
  u32 number;
  u32 size;  // 0 past the end

  __device__ __forceinline__ u64 start() const { return u64(number) * kTileSize; }

  // Where a thread's item lies in the tile. A warp's items are one run, in rows of 32.
  static __device__ __forceinline__ u32 origin(int item) {
    return (warp_id() * kItems + item) * kLanes + lane_id();
  }
};

struct Sweep {
  const Job& job;
  const Pass& pass;
  const PassRoute route;
  const Lookback<Offset, kWindow> lookback;
  Shared& shared;

  __device__ __forceinline__ void run() {
    if (const u32 d = threadIdx.x; d < kDigits) {
      shared.digit_starts[d] = Offset(job.control->digit_starts[pass.number][d]);
    }
    if (threadIdx.x == 0) shared.zero = 0;
    draw_ticket();
    __syncthreads();
    Tile tile = drawn_tile();
    Record records[kItems];
    fetch(tile, records);

    while (tile.size > 0) {
      if (route.is_first) {
#pragma unroll
        for (Record& record : records) record.key = route.encode(record.key);
      }

      // Count, and tell later tiles at once.
      if (threadIdx.x == 0) shared.most_common = 0;
      shared.counters.clear();
#pragma unroll
      for (const Record& record : records) shared.counters.count(digit(record.key));
      __syncthreads();
      const u32 total = shared.counters.total();
      if (threadIdx.x < kDigits) lookback.publish_count(tile.number, total);
      if (total >= kCommonCount) atomicMax(&shared.most_common, total << kDigitBits | threadIdx.x);
      const u32 first_slot = shared.counters.scan(total);
      __syncthreads();

      // Stage in digit order, and learn where each digit's run belongs.
      rank_and_stage(records);
      if (const u32 d = threadIdx.x; d < kDigits) {
        const Offset run_start = shared.digit_starts[d] + lookback.resolve(tile.number, total);
        shared.run_offsets[d] = run_start - first_slot;
      }

      // Later tiles wait for a ticket's holder, so draw it only once this block's waiting is over.
      draw_ticket();
      __syncthreads();

      // Write this tile out while the next one arrives.
      const Tile next = drawn_tile();
      fetch(next, records);
      for (bool repaired = false;; repaired = true) {
        const bool in_order = route.is_last ? scatter<true>(tile) : scatter<false>(tile);
        if (!__syncthreads_or(!in_order) || repaired) break;
        repair(tile);
      }
      tile = next;
    }
  }

  __device__ __forceinline__ void draw_ticket() {
    if (threadIdx.x == 0) shared.next_tile = atomicAdd(&job.control->tickets[pass.number], 1u);
  }

  __device__ __forceinline__ Tile drawn_tile() const {
    Tile tile{shared.next_tile};
    tile.size = u32(lesser<u64>(job.length - lesser(tile.start(), job.length), kTileSize));
    return tile;
  }

  // Keys that will be decoded keep their zeros and NaNs apart, and merge them at each use.
  static __device__ __forceinline__ Key comparable(Key key) {
    return kMergesTies && kWritesKeys ? Map::merge_ties(key) : key;
  }

  __device__ __forceinline__ u32 digit(Key key) const {
    return u32(comparable(key) >> u32(pass.shift)) & u32(pass.digit_mask);
  }

  template <bool kFirst>
  __device__ __forceinline__ Record fetch_or_fill(Tile tile, int item) const {
    if (Tile::origin(item) >= tile.size) return route.filler<kFirst>();
    return route.fetch<kFirst>(tile.start() + Tile::origin(0) + item * kLanes);
  }

  template <bool kFirst>
  __device__ __forceinline__ void fetch_from(Tile tile, Record (&records)[kItems]) const {
    if (tile.size == kTileSize) {
      const u64 first = tile.start() + Tile::origin(0);
#pragma unroll
      for (int i = 0; i < kItems; ++i) records[i] = route.fetch<kFirst>(first + i * kLanes);
    } else {
#pragma unroll
      for (int i = 0; i < kItems; ++i) records[i] = fetch_or_fill<kFirst>(tile, i);
    }
  }

  __device__ __forceinline__ void fetch(Tile tile, Record (&records)[kItems]) const {
    route.is_first ? fetch_from<true>(tile, records) : fetch_from<false>(tile, records);
  }

  __device__ __forceinline__ PassRoute::Buffer staged() const {
    return {shared.records, shared.records + kTileSize * sizeof(Key)};
  }

  __device__ __forceinline__ void stage(u32 slot, Record record, int item) {
    staged().store(slot, record);
    if constexpr (kTracksOrigins) shared.origins[slot] = u16(Tile::origin(item));
  }

  // In batches, because a shared store holds back every atomic behind it.
  template <class Rank>
  __device__ __forceinline__ void stage_all(const Record (&records)[kItems], Rank rank) {
#pragma unroll
    for (int first = 0; first < kItems; first += kRankBatch) {
      const int count = lesser(kRankBatch, kItems - first);
      u32 slots[kRankBatch];
#pragma unroll
      for (int i = 0; i < count; ++i) slots[i] = rank(digit(records[first + i].key));
#pragma unroll
      for (int i = 0; i < count; ++i) stage(slots[i], records[first + i], first + i);
    }
  }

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
      stage_all(records,
                [&](u32 digit) { return counters.rank_around(digit, common, common_slot); });
    } else {
      stage_all(records, [&](u32 digit) { return counters.rank_by_atomic(digit); });
    }
  }

  // Orders records whose keys tie so far. Bare keys need nothing: later passes order those that
  // differ, and the rest are identical.
  template <class AnyRecord>
  __device__ __forceinline__ auto tiebreak(u32 slot, AnyRecord record) const {
    if constexpr (kTracksOrigins) {
      return shared.origins[slot];
    } else if constexpr (kCargo != Cargo::kNothing) {
      return record.payload;
    } else {
      return 0;
    }
  }

  // The tile came in sorted by the earlier digits, ties in input order. So it was ranked stably if
  // it is now sorted in that sense by this digit too.
  __device__ __forceinline__ bool follows_in_order(u32 slot, Record record) const {
    const u32 before = greater(slot, 1u) - 1;
    const Record previous = staged().load(before);
    const Key low = comparable(previous.key) & Key(pass.sorted_mask);
    const Key high = comparable(record.key) & Key(pass.sorted_mask);
    return (low < high) | ((low == high) & (tiebreak(before, previous) <= tiebreak(slot, record)));
  }

  // Writes the staged tile out. Returns false in some thread if it is not in stable order.
  template <bool kLast>
  __device__ __forceinline__ bool scatter(Tile tile) const {
    bool in_order = true;
    if (tile.size == kTileSize) {
#pragma unroll kScatterBatch
      for (int i = 0; i < kItems; ++i) in_order &= scatter_slot<kLast>(i * kThreads + threadIdx.x);
    } else {
#pragma unroll 1
      for (u32 slot = threadIdx.x; slot < kTileSize; slot += kThreads) {
        in_order &= slot < tile.size ? scatter_slot<kLast>(slot) : holds_filler(slot);
      }
    }
    return in_order;
  }

  template <bool kLast>
  __device__ __forceinline__ bool scatter_slot(u32 slot) const {
    const Record record = staged().load(slot);
    route.deliver<kLast>(Offset(shared.run_offsets[digit(record.key)] + slot), record);
    return follows_in_order(slot, record);
  }

  // Order is not enough here: a bare key can tie with the filler so far, yet differ further on.
  __device__ __forceinline__ bool holds_filler(u32 slot) const {
    const Record record = staged().load(slot);
    return follows_in_order(slot, record) & (record.key == kAllOnes<Key>);
  }

  // Stages the tile again, by ballots, to be written over the same places. The source is still
  // whole, because no pass writes what it reads. Rolled loops keep this cold path small.
  __device__ __forceinline__ void repair(Tile tile) {
    const auto reread = [&](int item) {
      if (!route.is_first) return fetch_or_fill<false>(tile, item);
      Record record = fetch_or_fill<true>(tile, item);
      record.key = route.encode(record.key);
      return record;
    };
    shared.counters.clear();
#pragma unroll 1
    for (int i = 0; i < kItems; ++i) shared.counters.count(digit(reread(i).key));
    __syncthreads();
    shared.counters.scan(shared.counters.total());
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < kItems; ++i) {
      const Record record = reread(i);
      stage(shared.counters.rank_by_ballots(digit(record.key)), record, i);
    }
    __syncthreads();
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    onesweep(const Job job, const Pass pass) {
  extern __shared__ uint4 dynamic_shared[];

  const u32 active = job.control->active_passes;
  if (!(active >> pass.number & 1)) return;
  const u32 passes_after = __popc(active >> pass.number) - 1;
  const u32 passes_before = __popc(active) - passes_after - 1;

  Sweep{job,
        pass,
        {job, passes_before, passes_after},
        {job.tile_status, threadIdx.x, passes_before},
        *reinterpret_cast<Shared*>(dynamic_shared)}
      .run();
}

}  // namespace cupyprims::detail
