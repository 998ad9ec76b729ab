// A stable LSD radix sort of the unsigned keys that a group of threads holds in registers.
//
// A pass counts one digit, ranks each key with a shared atomic, and moves it to its slot through
// shared memory. That ranking is stable only on hardware that serves lanes in order, so the result
// is checked, once, and the tile is sorted again by ballots if it is wrong.
#pragma once

#include "common/group.cuh"
#include "sort/rank.cuh"

namespace cupyprims::detail {

// Where a tile passes through shared memory. Once it is sorted, it is also left there.
//
// If `kOverlaid`, all three may be the same memory, at the price of more barriers and registers; of
// the sorted tile only the origins then remain, if there are any. If `kPadded`, a slot is skipped
// after every 32, so that threads can also reach runs of their own without bank conflicts.
template <class Key, class Counters, bool kOverlaid, bool kPadded>
struct TileStorage {
  static constexpr bool kIsOverlaid = kOverlaid;

  typename Counters::Storage& counters;
  Key* keys;
  u16* origins;

  static __device__ __forceinline__ constexpr u32 index(u32 slot) {
    return slot + (kPadded ? slot / kLanes : 0);
  }
};

// A key's origin is its position before the sort. Ties keep their order only if `kTracksOrigins`,
// which they need not where they are identical. A block's groups sort side by side, in step.
template <class Key, int kThreads, int kItems, int kBits, bool kTracksOrigins, class Storage>
class TileSort {
  using Counters = DigitCounters<kThreads, kBits>;

  static constexpr u32 kSize = kThreads * kItems;
  static constexpr u32 kRun = kLanes * kItems;  // a warp's part of the tile
  static_assert(kSize <= 1 << 16, "origins have 16 bits");

  // A digit is common if it holds one key in this many.
  static constexpr u32 kCommonShare = 4;
  // A shared store holds back every atomic behind it, so keys are ranked in batches.
  static constexpr int kBatch = 8;

 public:
  // Filler pads the warp that has the last key, and later warps have nothing to do. So there is no
  // test for each item, and the time follows the size.
  __device__ __forceinline__ TileSort(Storage storage, Group<kThreads> self, u32 size)
      : storage_(storage),
        counters_(storage.counters, self),
        self_(self),
        size_(size),
        filler_(lesser((size + kRun - 1) / kRun * kRun, kSize) - size),
        is_active_(size == kSize || run_start() < size) {}

  // Takes a key for each position from `key_at(position, item)`, and sorts by the bits from
  // `begin_bit` to `end_bit`. The other bits must be zero, and from the size on these must be ones.
  // The whole block calls it.
  template <class KeyAt>
  __device__ __forceinline__ void sort(KeyAt key_at, u32 begin_bit, u32 end_bit) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      keys_.items[i] = key_at(position(i), i);
      origins_.items[i] = position(i);
    }
    if constexpr (Storage::kIsOverlaid) __syncthreads();

    for (bool repairs = false;; repairs = true) {
      u32 shift = begin_bit;
      do {
        pass(shift, end_bit - shift, repairs);
      } while ((shift += kBits) < end_bit);
      if (!__syncthreads_or(is_active_ && !is_in_order()) || repairs) return;
      if constexpr (kTracksOrigins) {  // back to the order of the input
        Slots slots;
        if (is_active_) send(slots, [&](int i) { return origins_.items[i]; });
        receive(slots);
      }
    }
  }

 private:
  using Slots = u32[kItems];

  // Keys or origins. A thread has every 32nd of its warp's run.
  template <class T>
  struct Column {
    Widened<T> items[kItems];
    Widened<T> before_run = 0;
  };

  __device__ __forceinline__ u32 run_start() const { return self_.warp() * kRun; }

  __device__ __forceinline__ u32 position(int item) const {
    return run_start() + self_.lane() + item * self_.lanes();
  }

  static __device__ __forceinline__ u32 digit(Widened<Key> key, u32 shift) {
    return u32(key >> shift) % (1 << kBits);
  }

  // Sorts by the lowest digit of so many `bits` that remain.
  __device__ __forceinline__ void pass(u32 shift, u32 bits, bool repairs) {
    counters_.clear();
    if (is_active_) {
#pragma unroll
      for (const auto key : keys_.items) counters_.count(digit(key, shift));
    }
    __syncthreads();

    // Filler comes last, so no slot depends on its count. It must not make a digit vary.
    const u32 filler_digit = (1 << lesser<u32>(bits, kBits)) - 1;
    auto totals = counters_.totals();
    bool varies = bits <= kBits;  // the last pass has to leave the tile in shared memory
#pragma unroll
    for (int i = 0; i < Counters::kShare; ++i) {
      if (self_.rank * Counters::kShare + i == filler_digit) totals.of[i] -= filler_;
      varies |= totals.of[i] != 0 && totals.of[i] != size_;
    }
    counters_.scan(totals, size_ / kCommonShare + 1);
    if (!__syncthreads_or(varies)) return;

    // The compiler would keep every digit from the count, and spill. Deriving them again is nearly
    // free, and a shift that it cannot recognise makes it do so.
    shift = __shfl_sync(self_.mask(), shift, 0);
    Slots slots;
    const auto send_by = [&](auto rank) {
      send(slots, [&](int i) { return rank(digit(keys_.items[i], shift)); });
    };
    if (is_active_ && repairs) {
      send_by([&](u32 digit) { return counters_.rank_by_ballots(digit); });
    } else if (is_active_) {
      const bool has_much_filler = filler_ > kLanes && run_start() + kRun > size_;
      counters_.rank_by_atomics(
          counters_.common_digit(has_much_filler ? filler_digit : Counters::kNoDigit), send_by);
    }
    receive(slots);
  }

  // Starts each item on its way to the position `slot_of(item)`.
  template <class SlotOf>
  __device__ __forceinline__ void send(Slots& slots, SlotOf slot_of) const {
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      const int end = lesser(first + kBatch, kItems);
#pragma unroll
      for (int i = first; i < end; ++i) slots[i] = Storage::index(slot_of(i));
      if constexpr (!Storage::kIsOverlaid) {
        store(storage_.keys, keys_, slots, first, end);
        if constexpr (kTracksOrigins) store(storage_.origins, origins_, slots, first, end);
      }
    }
  }

  __device__ __forceinline__ void receive(const Slots& slots) {
    __syncthreads();
    receive(storage_.keys, keys_, slots);
    if constexpr (kTracksOrigins) receive(storage_.origins, origins_, slots);
  }

  template <class T>
  __device__ __forceinline__ void receive(T* staged, Column<T>& column, const Slots& slots) const {
    if constexpr (Storage::kIsOverlaid) {  // the memory was not free until now
      if (is_active_) store(staged, column, slots, 0, kItems);
      __syncthreads();
    }
    if (is_active_) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) column.items[i] = staged[Storage::index(position(i))];
      if (self_.warp() > 0) column.before_run = staged[Storage::index(run_start() - 1)];
    }
    if constexpr (Storage::kIsOverlaid) __syncthreads();
  }

  template <class T>
  static __device__ __forceinline__ void store(T* staged, const Column<T>& column,
                                               const Slots& slots, int first, int end) {
#pragma unroll
    for (int i = first; i < end; ++i) staged[slots[i]] = T(column.items[i]);
  }

  // What lies one position before an item.
  template <class T>
  __device__ __forceinline__ Widened<T> predecessor(const Column<T>& column, int item) const {
    const u32 lane = self_.lane(), last = self_.lanes() - 1;
    const auto earlier = item > 0 ? column.items[item - 1] : column.before_run;
    const auto own = column.items[item];
    return value_of_lane(lane < last ? own : earlier, lane > 0 ? lane - 1 : last, self_.mask());
  }

  __device__ __forceinline__ bool is_in_order() const {
    bool in_order = true;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const auto low = predecessor(keys_, i), high = keys_.items[i];
      const bool tie_holds = !kTracksOrigins || predecessor(origins_, i) <= origins_.items[i];
      in_order &= (low < high) | ((low == high) & tie_holds);
    }
    return in_order;
  }

  const Storage storage_;
  const Counters counters_;
  const Group<kThreads> self_;
  const u32 size_, filler_;
  const bool is_active_;
  Column<Key> keys_;
  Column<u16> origins_;
};

}  // namespace cupyprims::detail
