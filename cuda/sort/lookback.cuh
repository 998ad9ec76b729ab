// Decoupled look-back: how a tile learns where its keys of a digit go, after those of earlier
// tiles.
//
// A tile publishes its own count at once, adds up its predecessors' until it meets a running total,
// and publishes its running total. A row's first tile knows its total from the start, so no walk
// leaves its row. Count and state share one word, so no fence is needed. Tile numbers must come
// from a ticket: a tile then waits only for blocks that are already running.
#pragma once

#include "common/ptx.cuh"
#include "sort/job.cuh"

namespace cupyprims::detail {

// One digit's column of the status table, which has a row for each tile. `kWindow` predecessors are
// read at a time, so that the walk outruns the rate at which tiles start; that many rows before
// the table must be readable.
template <class Word, int kWindow>
class Lookback {
 public:
  // `round` counts the earlier passes over the same table, which was zero before the first.
  __device__ __forceinline__ Lookback(void* table, u32 digit, u32 round)
      : column_(static_cast<Word*>(table) + digit), stale_(2 * round) {}

  __device__ __forceinline__ void publish_count(u32 tile, Word count) const {
    publish(tile, count, kOwnCount);
  }

  __device__ __forceinline__ void publish_total(u32 tile, Word total) const {
    publish(tile, total, kRunningTotal);
  }

  // Returns the running total before this tile.
  __device__ __forceinline__ Word resolve(u32 tile, Word count) const {
    const Word before = sum_before(tile);
    publish_total(tile, before + count);
    return before;
  }

 private:
  // The state is a word's low two bits, and counts up modulo 4 from pass to pass. Every pass leaves
  // running totals behind, which the next reads as kStale: the table is never cleared again.
  enum State : u32 { kStale, kOwnCount, kRunningTotal };

  __device__ __forceinline__ void publish(u32 tile, Word count, State state) const {
    store_relaxed(column_ + u64(tile) * kDigits, Word(count << 2 | (stale_ + state) % 4));
  }

  __device__ __forceinline__ Word sum_before(u32 tile) const {
    Word sum = 0;
    const Word* nearest = column_ + u64(tile - 1) * kDigits;
    for (bool done = false; !done;) {
      Word words[kWindow];
#pragma unroll
      for (int i = 0; i < kWindow; ++i) words[i] = load_relaxed(nearest - i * kDigits);

      bool unbroken = true;
#pragma unroll
      for (const Word word : words) {
        const u32 state = (u32(word) - stale_) % 4;
        if (unbroken && state != kStale) {
          sum += word >> 2;
          nearest -= kDigits;
          done = state == kRunningTotal;
        }
        unbroken &= state == kOwnCount;
      }
    }
    return sum;
  }

  Word* column_;
  u32 stale_;
};

}  // namespace cupyprims::detail
