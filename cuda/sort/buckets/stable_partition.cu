// Brings together the records of each bucket, in input order. Each launch is one pass of an LSD
// radix sort by the buckets' numbers, which reads and writes each record once.
//
// The first pass drops the pivots. When the buckets are finished, one more reads the input again,
// drops all else, and writes the pivots straight to the results, with their numbers as its digits.
//
// It ranks and looks back as onesweep.cu does. A digit here takes table lookups, so it is found once
// and staged beside its record.
//
// Parameters: those of bucket_io.cuh; Offset (holds four times a row's length), kThreads, kItems
// (for each thread), kSharedBytes (without the curve); and the tuned kWindow and kCommonShare.
#include "sort/buckets/bucket_io.cuh"
#include "sort/lookback.cuh"
#include "sort/rank.cuh"

namespace cupyprims::detail {

constexpr u32 kTileSize = kThreads * kItems;
constexpr u32 kWarpRun = kLanes * kItems;
constexpr u32 kDropped = kDigits;  // the digit of an item that this pass does not write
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
  DigitCounters<kThreads / kLanes> counters;
  u32 most_common;           // count << 8 | digit, or 0 if no digit reaches kCommonCount
  u32 staged;                // the tile's size without what is dropped
  u32 run_offsets[kDigits];  // from a slot of the tile to its position in the target
  Tile tile, next;           // registers are too few to keep them
  u32 tags[kTileSize];       // digit << 16 | origin; they rise if the ranking was stable
  alignas(16) u8 records[kTileSize * kRecordBytes];
  Fit<Key> fit;  // the curve's tables follow
};

static_assert(sizeof(Shared) - sizeof(Fit<Key>) <= kSharedBytes && kTileSize <= 1 << 16);

// With `kUsual`, the methods serve only a full tile and a plain curve, and have no branches.
struct StablePartition {
  static constexpr u32 kDigitsInWord = 3, kPackedBits = 10;

  const BucketMemory& memory;
  const BucketJob& job;
  const PartitionJob& own;
  const BucketIo io;
  const Lookback<Offset, kWindow> lookback;
  Shared& shared;
  const KeyCurve curve{shared.fit, job.curve};

  Record records[kItems];
  u32 packed_digits[(kItems + kDigitsInWord - 1) / kDigitsInWord];

  __device__ __forceinline__ void run() {
    Tile &tile = shared.tile, &next = shared.next;
    draw_ticket(next);
    __syncthreads();
    fetch(next);

    for (bool has_curve = false; next.size > 0; has_curve = job.rows == 1) {
      if (!has_curve) {
        curve.copy<kThreads>(RowTables(memory, job, next.row).curve().fit);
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
      const bool is_usual = next.size == kTileSize && curve.fit.is_plain && !writes_pivots();
      is_usual ? count<true>(kTileSize) : count<false>(next.size);
      __syncthreads();
      const u32 total = shared.counters.total();
      if (threadIdx.x < kDigits) publish(tile, total);
      if (total >= kCommonCount) atomicMax(&shared.most_common, total << kDigitBits | threadIdx.x);
      const u32 first_slot = shared.counters.scan(total);
      if (threadIdx.x == kDigits - 1) shared.staged = first_slot + total;
      __syncthreads();

      // Stage in digit order, and learn where each digit's run belongs.
      is_usual && !shared.most_common ? stage<true>() : stage<false>();
      if (threadIdx.x < kDigits) {
        shared.run_offsets[threadIdx.x] = run_start(tile, total) - first_slot;
      }

      // Later tiles wait for whoever holds a ticket, so draw one only after this block's own wait.
      draw_ticket(next);
      __syncthreads();

      // Write this tile out while the next one arrives.
      fetch(next);
      const u64 row_start = tile.row * job.length;
      const bool in_order = io.is_last ? scatter<true>(row_start) : scatter<false>(row_start);
      if (__syncthreads_or(!in_order)) repair(row_start);
    }
  }

  __device__ __forceinline__ bool writes_pivots() const { return io.is_last; }

  // Tiles that lie beyond what the first pass kept are empty, and no other looks back at them.
  __device__ __forceinline__ void draw_ticket(Tile& tile) const {
    if (threadIdx.x != 0) return;
    for (tile.size = 0; tile.size == 0;) {
      const u32 number = atomicAdd(&memory.state->tickets[own.number], 1u);
      const auto [row, tiles_before] = own.tiles_in_row.divide(number);
      if (row >= job.rows) return;
      const u32 length =
          io.is_first ? u32(job.length) : RowTables(memory, job, row).state().keys_in_buckets;
      const u32 position = tiles_before * u32(own.tile_size);
      tile = {number, lesser(length - lesser(position, length), u32(own.tile_size)), row, position};
      if (row + 1 == job.rows) return;
    }
  }

  // In these three functions, thread d looks after digit d.
  __device__ __forceinline__ u32 digit_start(const Tile& tile) const {
    const RowTables tables(memory, job, tile.row);
    if (!writes_pivots()) return tables.digit_starts(u32(own.number))[threadIdx.x];
    return threadIdx.x < curve.fit.pivots ? tables.pivot_runs()[threadIdx.x].start : 0;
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
    const u32 position = tile.position + Tile::origin(0), size = tile.size;
    const Location first{tile.row * job.length + position, position};
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      records[i] = kFull || Tile::origin(i) < size ? io.fetch<kFirst>(first, i * kLanes) : Record{};
    }
  }

  __device__ __forceinline__ void fetch(const Tile& tile) {
    if (tile.size == kTileSize) {
      io.is_first ? fetch_items<true, true>(tile) : fetch_items<false, true>(tile);
    } else {
      io.is_first ? fetch_items<true, false>(tile) : fetch_items<false, false>(tile);
    }
  }

  template <bool kUsual>
  __device__ __forceinline__ u32 digit_of(u32 key_class) const {
    const u32 digit = job.low_part(key_class >> u32(own.number) * u32(job.part_bits));
    if (kUsual) return digit;
    const bool is_pivot = key_class >= job.first_pivot();
    if (is_pivot != writes_pivots()) return kDropped;
    return is_pivot ? key_class - job.first_pivot() : digit;
  }

  __device__ __forceinline__ u32 digit(int item) const {
    return (packed_digits[item / kDigitsInWord] >> item % kDigitsInWord * kPackedBits) %
           (1 << kPackedBits);
  }

  // These go in batches, because an atomic or a store holds back every lookup behind it.
  template <bool kUsual>
  __device__ __forceinline__ void count(u32 size) {
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      const int end = lesser(first + kBatch, kItems);
      Key batch[kBatch];
      u32 classes[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) batch[i] = order_of(records[lesser(first + i, end - 1)]);
      if (kUsual || Tile::origin(first) < size) curve.classify<kUsual>(batch, classes);
#pragma unroll
      for (int i = first; i < end; ++i) {
        const u32 digit =
            kUsual || Tile::origin(i) < size ? digit_of<kUsual>(classes[i - first]) : kDropped;
        u32& word = packed_digits[i / kDigitsInWord];
        word = i % kDigitsInWord ? word + (digit << i % kDigitsInWord * kPackedBits) : digit;
        if (kUsual || digit != kDropped) shared.counters.count(digit);
      }
    }
  }

  __device__ __forceinline__ BucketIo::Buffer staged() const {
    return {shared.records, shared.records + kTileSize * sizeof(Key)};
  }

  template <bool kUsual>
  __device__ __forceinline__ void stage() {
    auto& counters = shared.counters;
    const u32 common = shared.most_common % kDigits;
    u32 common_slot = kUsual ? 0 : counters.next_slot(common);
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      const int end = lesser(first + kBatch, kItems);
      u32 slots[kBatch];
#pragma unroll
      for (int i = first; i < end; ++i) {
        slots[i - first] =
            kUsual ? counters.rank_by_atomic(digit(i))
                   : counters.rank_around(digit(i), common, common_slot, digit(i) != kDropped);
      }
#pragma unroll
      for (int i = first; i < end; ++i) {
        if (!kUsual && digit(i) == kDropped) continue;
        const u32 slot = slots[i - first];
        staged().store(slot, records[i]);
        shared.tags[slot] = digit(i) << 16 | Tile::origin(i);
      }
    }
  }

  // Writes the staged tile out. Returns false in some thread if it is not in stable order.
  template <bool kLast>
  __device__ __forceinline__ bool scatter(u64 row_start) const {
    struct Write {
      Record record;
      u32 position;
    };
    bool in_order = true;
    for_each_slot<kThreads>(
        threadIdx.x, shared.staged,
        [&](u32 slot) {
          const u32 tag = shared.tags[slot];
          in_order &= shared.tags[greater(slot, 1u) - 1] <= tag;
          return Write{staged().load(slot), shared.run_offsets[tag >> 16] + slot};
        },
        [&](u32, Write write) {
          io.store<kLast>(row_start + write.position, write.record, row_start);
        });
    return in_order;
  }

  // Writes the tile again. Only the records that one warp has of one digit can be out of order, and
  // they are adjacent. So each finds its true slot by counting those with a lesser tag.
  __device__ __forceinline__ void repair(u64 row_start) const {
#pragma unroll 1
    for (u32 slot = threadIdx.x; slot < shared.staged; slot += kThreads) {
      const u32 tag = shared.tags[slot], least_tag = tag - u16(tag) % kWarpRun;
      const auto is_peer = [&](u32 other) {
        return other < shared.staged && shared.tags[other] - least_tag < kWarpRun;
      };
      u32 position = shared.run_offsets[tag >> 16] + slot;
#pragma unroll 1
      for (u32 other = slot - 1; is_peer(other); --other) position -= shared.tags[other] > tag;
#pragma unroll 1
      for (u32 other = slot + 1; is_peer(other); ++other) position += shared.tags[other] < tag;
      const Record record = staged().load(slot);
      io.is_last ? io.store<true>(row_start + position, record, row_start)
                 : io.store<false>(row_start + position, record, row_start);
    }
    __syncthreads();
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    stable_partition(const BucketMemory memory, const BucketJob job, const PartitionJob own) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kBuckets) return;
  const bool writes_pivots = own.number == job.passes;
  if (writes_pivots ? !memory.state->has_pivots : memory.state->has_only_pivots()) return;

  // finish.cu clears the look-back table for the pivots.
  const u32 passes_before = writes_pivots ? 0 : u32(own.number);
  StablePartition{memory,
                  job,
                  own,
                  {memory, job, passes_before, u32(job.passes - own.number)},
                  {memory.tile_status, threadIdx.x, passes_before},
                  *reinterpret_cast<Shared*>(dynamic_shared)}
      .run();
}

}  // namespace cupyprims::detail
