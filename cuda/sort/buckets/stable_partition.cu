// Brings together the records of each bucket, in input order. Each launch is one pass of an LSD
// radix sort by the buckets' numbers, which reads and writes each record once.
//
// In the first pass each pivot has a digit of its own, and its records leave the sort. They go
// straight to the results, unless those hold the input or are needed as the even buffer. Then they
// are parked at the end of the odd buffer, for finish.cu to copy.
//
// It ranks and looks back as onesweep.cu does, but a digit here takes table lookups, so it is found
// only once.
//
// Parameters: those of bucket_io.cuh; Offset (holds four times a row's length), kThreads, kItems
// (for each thread), kSharedBytes (without the curve); and the tuned kWindow and kCommonShare.
#include "sort/buckets/bucket_io.cuh"
#include "sort/buckets/staged_runs.cuh"
#include "sort/lookback.cuh"
#include "sort/rank.cuh"

namespace cupyprims::detail {

constexpr u32 kTileSize = kThreads * kItems;
constexpr u32 kWarpRun = kLanes * kItems;
constexpr u32 kCommonCount = kTileSize / kCommonShare;

struct Tile {
  u32 number;
  u32 size;  // 0 if no tile is left
  u32 row, position;

  // Where a thread's item lies in the tile. A warp's items are one run, in rows of 32.
  static __device__ __forceinline__ u32 origin(int item) {
    return warp_id() * kWarpRun + item * kLanes + lane_id();
  }
};

struct Shared {
  DigitCounters<kThreads / kLanes, true> counters;
  u32 most_common;  // count << 8 | digit, or 0 if no digit reaches kCommonCount
  u32 first_pivot_slot;
  StagedRuns<kTileSize, kDigits, kThreads> runs;
  Tile tile, next;             // registers are too few to keep them
  u16 origins[1 + kTileSize];  // the first slot has a predecessor too
  alignas(16) u8 records[kTileSize * kRecordBytes];
  Fit<Key> fit;  // the curve's tables follow
};

static_assert(sizeof(Shared) - sizeof(Fit<Key>) <= kSharedBytes && kTileSize < 1 << 16);

// With `kUsual`, the methods serve only a full tile and a plain curve, and have no branches.
struct StablePartition {
  const BucketMemory& memory;
  const BucketJob& job;
  const PartitionJob& own;
  const BucketIo io;
  const Lookback<Offset, kWindow> lookback;
  Shared& shared;
  const KeyCurve curve{&shared.fit, job.curve};

  Record records[kItems];
  u32 packed_digits[(kItems + 3) / 4];

  __device__ __forceinline__ void run() {
    Tile &tile = shared.tile, &next = shared.next;
    draw_ticket(next);
    __syncthreads();
    fetch(next);

    for (bool has_curve = false; next.size > 0; has_curve = job.rows == 1) {
      if (!has_curve) {
        curve.copy<kThreads>(RowTables(memory, job, next.row).curve());
        __syncthreads();
      }
      if (io.is_first) {
#pragma unroll
        for (Record& record : records) record.key = io.encode(record.key);
      }

      // Count, and tell later tiles at once.
      if (threadIdx.x == 0) {
        tile = next;
        shared.most_common = 0;
      }
      shared.counters.clear();
      shared.runs.clear();
      const bool is_usual = next.size == kTileSize && shared.fit.is_plain;
      is_usual ? count<true>(kTileSize) : count<false>(next.size);
      __syncthreads();
      look_ahead(tile);
      const u32 total = shared.counters.total();
      if (threadIdx.x < kDigits) publish(tile, total);
      if (total >= kCommonCount) atomicMax(&shared.most_common, total << kDigitBits | threadIdx.x);
      const u32 before = shared.counters.scan(total + (total ? 1 << 16 : 0));  // runs and slots
      const u32 run = (before >> 16) + 1, first_slot = u16(before);
      if (total) shared.runs.mark(run, {first_slot, total});
      if (threadIdx.x == first_pivot_digit()) shared.first_pivot_slot = first_slot;
      __syncthreads();

      // Stage in digit order, and learn where each digit's run belongs.
      shared.runs.count_marks(tile.size);
      tile.size == kTileSize && !shared.most_common ? stage<true>(kTileSize)
                                                    : stage<false>(tile.size);
      if (threadIdx.x < kDigits) {
        const u32 start = run_start(tile, total);
        if (total) shared.runs.direct(run, first_slot, start);
      }

      // Later tiles wait for whoever holds a ticket, so draw one only after this block's own wait.
      draw_ticket(next);
      __syncthreads();

      // Write this tile out while the next one arrives.
      fetch(next);
      while (__syncthreads_or(!scatter(tile))) repair(tile.size);
    }
  }

  __device__ __forceinline__ u32 first_pivot_digit() const { return u32(job.first_radix); }

  // Tiles that lie beyond what the first pass kept are empty, and no other looks back at them.
  __device__ __forceinline__ Tile tile_at(u32 number) const {
    const auto [row, tiles_before] = own.tiles_in_row.divide(number);
    if (row >= job.rows) return {number, 0, row};
    const u32 length =
        io.is_first ? u32(job.length) : RowTables(memory, job, row).state().keys_in_buckets;
    const u32 position = lesser(tiles_before * u32(own.tile_size), length);
    return {number, lesser(length - position, u32(own.tile_size)), row, position};
  }

  __device__ __forceinline__ void draw_ticket(Tile& tile) const {
    if (threadIdx.x != 0) return;
    do {
      tile = tile_at(atomicAdd(&memory.state->tickets[own.number], 1u));
    } while (tile.size == 0 && tile.row + 1 < job.rows);
  }

  // Prefetches a tile that some block will draw about when this block draws its next.
  __device__ __forceinline__ void look_ahead(const Tile& tile) const {
    if (threadIdx.x != kThreads - 1) return;
    const Tile later = tile_at(tile.number + gridDim.x);
    const u64 start = later.row * job.length + later.position;
    io.is_first ? io.prefetch<true>(start, later.size) : io.prefetch<false>(start, later.size);
  }

  // In these three functions, thread d looks after digit d.
  __device__ __forceinline__ u32 digit_start(const Tile& tile) const {
    const RowTables tables(memory, job, tile.row);
    const u32 pivot = threadIdx.x - first_pivot_digit();
    if (!io.is_first || pivot >= shared.fit.pivots) {
      return tables.digit_starts(u32(own.number))[threadIdx.x];
    }
    const Bucket run = tables.pivot_runs()[pivot];
    return memory.state->parks_pivots ? run.start : run.result_start;
  }

  __device__ __forceinline__ void publish(const Tile& tile, u32 count) const {
    if (tile.position == 0) return lookback.publish_total(tile.number, digit_start(tile) + count);
    lookback.publish_count(tile.number, count);
  }

  __device__ __forceinline__ u32 run_start(const Tile& tile, u32 count) const {
    return tile.position == 0 ? digit_start(tile) : u32(lookback.resolve(tile.number, count));
  }

  template <bool kFirst, bool kFull>
  __device__ __forceinline__ void fetch_items(const Tile& tile) {
    const u32 position = tile.position + Tile::origin(0);
    const int room = int(tile.size - Tile::origin(0));
    const Location first{tile.row * job.length + position, position};
    const auto source = io.source().from(first.index);
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const auto load = [&] {
        return kFirst ? io.fetch<true>(first, i * kLanes) : source.load(i * kLanes);
      };
      records[i] = kFull || i * kLanes < room ? load() : Record{};
    }
  }

  __device__ __forceinline__ void fetch(const Tile& tile) {
    if (tile.size == kTileSize) {
      io.is_first ? fetch_items<true, true>(tile) : fetch_items<false, true>(tile);
    } else {
      io.is_first ? fetch_items<true, false>(tile) : fetch_items<false, false>(tile);
    }
  }

  __device__ __forceinline__ u32 digit(int item) const {
    return __byte_perm(packed_digits[item / 4], 0, 0x4440 + item % 4);
  }

  template <bool kUsual>
  __device__ __forceinline__ void count(u32 size) {
    const auto holds = [&](int i) { return kUsual || i * kLanes < int(size - Tile::origin(0)); };
    const DigitRule digit_of = job.digit_rule(u32(own.number));
    const u32 first_pivot = job.first_pivot(), to_pivot_digit = first_pivot_digit() - first_pivot;
    const auto key_at = [&](int i) { return order_of(records[i]); };
    curve.classify<kUsual, kItems>(key_at, holds, [&](int i, u32 key_class) {
      const u32 of_bucket = digit_of(key_class), of_pivot = key_class + to_pivot_digit;
      const u32 digit = kUsual || key_class < first_pivot ? of_bucket : of_pivot;
      u32& word = packed_digits[i / 4];
      word = i % 4 ? word + (digit << i % 4 * 8) : digit;
      shared.counters.count(holds(i) ? digit : shared.counters.spare_digit());
    });
  }

  __device__ __forceinline__ BucketIo::Buffer staged() const {
    return {shared.records, shared.records + kTileSize * sizeof(Key)};
  }

  __device__ __forceinline__ u16* origins() const { return shared.origins + 1; }

  // This goes in batches, because a store holds back every atomic behind it.
  template <bool kUsual>
  __device__ __forceinline__ void stage(u32 size) {
    const auto holds = [&](int i) { return kUsual || i * kLanes < int(size - Tile::origin(0)); };
    auto& counters = shared.counters;
    const u32 common = shared.most_common % kDigits;
    u32 common_slot = kUsual ? 0 : counters.next_slot(common);
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      const int end = lesser(first + kBatch, kItems);
      u32 slots[kBatch];
#pragma unroll
      for (int i = first; i < end; ++i) {
        const u32 own = holds(i) ? digit(i) : counters.spare_digit();
        slots[i - first] = kUsual ? counters.rank_by_atomic(digit(i))
                                  : counters.rank_around_with_spares(own, common, common_slot);
      }
#pragma unroll
      for (int i = first; i < end; ++i) {
        if (!holds(i)) continue;
        staged().store(slots[i - first], records[i]);
        origins()[slots[i - first]] = u16(Tile::origin(i));
      }
    }
  }

  // Writes the staged tile out. Returns false in some thread if it is not in stable order.
  __device__ __forceinline__ bool scatter(const Tile& tile) const {
    bool in_order = true;
    const auto prepare = [&](u64 slot, bool opens_a_run) {
      in_order &= opens_a_run | (shared.origins[slot] < origins()[slot]);
      return staged().load(slot);
    };
    const u64 row_start = tile.row * job.length;
    const u32 in_buckets = io.is_first ? shared.first_pivot_slot : tile.size;
    const auto target = io.target().from(row_start);
    shared.runs.for_each_slot({0, in_buckets}, prepare,
                              [&](u32 position, Record record) { target.store(position, record); });
    if (in_buckets == tile.size) return in_order;

    const bool parks = memory.state->parks_pivots;
    shared.runs.for_each_slot({in_buckets, tile.size - in_buckets}, prepare,
                              [&](u32 position, Record record) {
                                parks ? spare_buffer(memory).store(row_start + position, record)
                                      : io.store<true>(row_start + position, record, row_start);
                              });
    return in_order;
  }

  // Swaps neighbours within the runs. If only the lanes of one atomic have overtaken each other, 32
  // rounds are enough, and the caller checks again in any case.
  __device__ __forceinline__ void repair(u32 size) const {
#pragma unroll 1
    for (u32 round = 0; round < kLanes; ++round) {
#pragma unroll 1
      for (u32 slot = 2 * threadIdx.x + 1 + round % 2; slot < size; slot += 2 * kThreads) {
        const u16 earlier = origins()[slot - 1], later = origins()[slot];
        if (shared.runs.opens_a_run(slot) || earlier < later) continue;
        const Record record = staged().load(slot);
        staged().store(slot, staged().load(slot - 1));
        staged().store(slot - 1, record);
        origins()[slot - 1] = later;
        origins()[slot] = earlier;
      }
      __syncthreads();
    }
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    stable_partition(const BucketMemory memory, const BucketJob job, const PartitionJob own) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBuckets) return;
  const u32 before = u32(own.number), after = u32(job.passes) - before;
  if (before > 0 && memory.state->has_only_pivots()) return;
  StablePartition{memory,
                  job,
                  own,
                  {memory, job, before, after, buffer_for(memory, job, after + 1),
                   buffer_for(memory, job, after)},
                  {memory.tile_status, threadIdx.x, before},
                  *reinterpret_cast<Shared*>(dynamic_shared)}
      .run();
}

}  // namespace cupyprims::detail
