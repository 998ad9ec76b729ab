// One read of a chunk of rows that continue on other devices. For each bracket of a row, it counts
// the elements below it and at its two ends, and keeps those in between as candidates.
//
// Ties with an end are only counted, so there are few candidates however many elements are equal.
// A tile stays in registers for all the brackets. The blocks for the same tile of adjacent rows are
// neighbours, so columns share their sectors in the L2 cache.
//
// Parameters: Dtype; kThreads and kItems.
#include "block/cursors.cuh"
#include "common/axes.cuh"
#include "common/complex_keys.cuh"
#include "select/source.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;

// In the order of `Counts` in cupyprims/_select/chunks.py.
enum Side { kBelow, kAtLow, kInside, kAtHigh, kNan, kSides };

struct Bracket {
  Key low, high;  // the bits of two numbers
};

// All but the elements have an entry for each row and pick.
struct Memory {
  const u8* elements;
  const Bracket* brackets;
  CursorsOf<u64, kSides>* counts;  // they start at zero
  Key* candidates;
};

struct Job {
  Divisor<u32> rows;
  u64 length;
  i64 row_stride, step;
  u64 picks;
  u64 capacity;  // for the candidates of one bracket
};

__device__ __forceinline__ Widened<Key> key_of(Key bits) {
  return Map::merge_ties(Map::encode(bits, 0));
}

extern "C" __global__ void __launch_bounds__(kThreads)
    sieve_chunk(const Memory memory, const Job job) {
  const auto [tile, row] = job.rows.divide(blockIdx.x);
  const u8* const first = memory.elements + row * job.row_stride;
  const auto element = [&](u64 index) { return load_element<Key, true>(first + index * job.step); };
  Stripe<Key, kThreads, kItems> stripe(u64(tile) * kThreads * kItems, job.length, element);
  u32 held = 0, nans = 0;
  stripe.for_each([&](int i) {
    stripe.items[i] = key_of(Key(stripe.items[i]));
    held |= 1u << i;
    if (Map::is_nan(Key(stripe.items[i]))) nans |= 1u << i;
  });

  for (u64 task = row * job.picks; task < (row + 1) * job.picks; ++task) {
    const auto low = key_of(memory.brackets[task].low), high = key_of(memory.brackets[task].high);
    u32 below = 0, up_to_low = 0, below_high = 0, up_to_high = 0;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (stripe.items[i] < low) below |= 1u << i;
      if (stripe.items[i] <= low) up_to_low |= 1u << i;
      if (stripe.items[i] < high) below_high |= 1u << i;
      if (stripe.items[i] <= high) up_to_high |= 1u << i;
    }
    const u32 above_low = held & ~up_to_low;
    const u32 members[kSides] = {held & below, held & up_to_low & ~below, above_low & below_high,
                                 above_low & up_to_high & ~below_high, nans};
    const u64 start = reserve<kThreads>(memory.counts[task], members).of[kInside];
    give_slots(members[kInside], start, [&](u64 slot, int i) {
      if (slot < job.capacity)
        memory.candidates[task * job.capacity + slot] = element(stripe.index(i));
    });
  }
}

}  // namespace cupyprims::detail
