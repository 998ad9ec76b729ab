// Splits a tile's entries into those below a bracket, inside it and above it.
#pragma once

#include "block/cursors.cuh"
#include "select/job.cuh"
#include "select/source.cuh"

namespace cupyprims::detail {

// Only a partition keeps what is above. A statistic uses that side to count its NaNs.
enum Side { kBelow, kInside, kAbove, kSides };

using Cursors = CursorsOf<Position, kSides>;

// But for those of a partition, the sides tend to be sparse. So `entry_at(i)` reads their entries
// again, from the cache.
template <class Keep, class EntryAt>
__device__ __forceinline__ void write_sparse_sides(const Row& row, const u32 (&members)[kSides],
                                                   Cursors starts, Cursors done, Position rank,
                                                   Keep keep, EntryAt entry_at) {
  if constexpr (kGoal == Goal::kTop) {
    give_slots(members[kBelow], done.of[kBelow] + starts.of[kBelow], [&](Position slot, int i) {
      if (slot <= rank) row.write(slot, entry_at(i));  // a wrong bracket has more
    });
  }
  give_slots(members[kInside], starts.of[kInside],
             [&](Position slot, int i) { keep(slot, entry_at(i)); });
}

// Writes a tile's entries outside the bracket to their end of the results, after those that are
// `done`, and calls `keep(slot, entry)` for the others.
template <class Elements, class Keep>
__device__ __forceinline__ void split(const Row& row, const Elements& source, u64 start,
                                      Bracket bracket, Position rank, Cursors& cursors,
                                      Cursors done, Keep keep) {
  const auto stripe = source.stripe_at(start);
  const auto entry_at = [&](int i) { return source.value_of(stripe.items[i], stripe.index(i)); };
  u32 members[kSides] = {};
  stripe.for_each([&](int i) {
    const Entry entry = entry_at(i);
    const bool is_below = entry < bracket.low;
    const bool is_above = entry > bracket.high;
    if (is_below) members[kBelow] |= 1u << i;
    if (!is_below && !is_above) members[kInside] |= 1u << i;
    if (kIsPartition && is_above) members[kAbove] |= 1u << i;
    if (kIsStatistic && Map::is_nan(Key(key_in(entry)))) members[kAbove] |= 1u << i;
  });
  const Cursors starts = reserve<kThreads>(cursors, members);

  if constexpr (kIsPartition) {
    Position below = done.of[kBelow] + starts.of[kBelow];
    Position above = done.of[kAbove] + starts.of[kAbove];
#pragma unroll
    for (int i = 0; i < Elements::kItems; ++i) {
      const bool is_below = members[kBelow] & 1u << i, is_above = members[kAbove] & 1u << i;
      const Position from_start = take_slot(is_below, below), from_end = take_slot(is_above, above);
      const Position slot = is_below ? from_start : row.length - 1 - from_end;
      if (is_below || is_above) row.write(slot, entry_at(i));
    }
  }
  write_sparse_sides(row, members, starts, done, rank, keep,
                     [&](int i) { return source[stripe.index(i)]; });
}

// Does the last split, at the range that a finished `Search` found for that rank.
template <class Elements, class Finished>
__device__ __forceinline__ void split_at(const Row& row, const Elements& source, u64 start,
                                         const Finished& search, Position rank, Cursors& cursors,
                                         Cursors done = {}) {
  split(row, source, start, {search.low, search.high}, rank, cursors, done,
        [&](Position slot, Entry entry) { row.write(rank - search.rank + slot, entry); });
}

}  // namespace cupyprims::detail
