// A stable LSD radix sort of the unsigned keys that a group of threads holds in registers.
//
// A pass ranks each key by one digit, with a shared atomic, and moves it to its slot through shared
// memory. That ranking is stable only on hardware that serves lanes in order, so the result is
// checked, once, and the tile is sorted again by matching if it is wrong.
#pragma once

#include "block/tile_ranks.cuh"
#include "common/group.cuh"

namespace cupyprims::detail {

// Where a tile passes through shared memory. Once it is sorted, it is also left there.
//
// If `kOverlaid`, all three may be the same memory, at the price of more barriers; of the sorted
// tile only the origins then remain, if there are any. If `kPadded`, a slot is skipped after every
// 32, so that threads can also reach runs of their own without bank conflicts.
template <class Key, class Ranks, bool kOverlaid, bool kPadded>
struct TileStorage {
  static constexpr bool kIsOverlaid = kOverlaid;

  typename Ranks::Storage& ranks;
  Key* keys;
  u16* origins;

  static __device__ __forceinline__ constexpr u32 index(u32 slot) {
    return slot + (kPadded ? slot / kLanes : 0);
  }

  // Returns `index(first + distance)`, in a form that the compiler sees is a base plus a constant.
  static __device__ __forceinline__ u32 index(u32 first, u32 distance) {
    return distance % kLanes ? index(first + distance) : index(first) + index(distance);
  }
};

// A key's origin is its position before the sort. Ties keep their order only if `kTracksOrigins`,
// which is not needed where they are identical. A block's groups sort side by side, in step.
template <class Key, int kThreads, int kItems, int kBits, bool kTracksOrigins, class Storage>
class TileSort {
  static constexpr u32 kSize = kThreads * kItems;
  static constexpr u32 kRun = kLanes * kItems;  // a warp's part of the tile
  static constexpr int kBatch = 8;              // items that share a choice of ranking; 4 costs 4%
  static_assert(kSize < 1 << 16, "positions and counts have 16 bits");

 public:
  // Filler pads the warp that has the last key, and later warps have nothing to do. So there is no
  // test for each item, and the time follows the size.
  __device__ __forceinline__ TileSort(Storage storage, Group<kThreads> self, u32 size)
      : storage_(storage),
        ranks_(storage.ranks, self),
        self_(self),
        size_(size),
        is_active_(size == kSize || run_start() < size) {}

  // Takes a key for each position from `key_at(item, position, index)`, and sorts by the bits from
  // `begin_bit` to `end_bit`. All other bits must be zero. At positions beyond the size, the sorted
  // bits must be ones. The whole block calls it.
  template <class KeyAt>
  __device__ __forceinline__ void sort(KeyAt key_at, u32 begin_bit, u32 end_bit) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      keys_[i] = key_at(i, position(i), index(i));
      if constexpr (kTracksOrigins) halves_[i] = position(i);
    }
    if constexpr (Storage::kIsOverlaid) __syncthreads();

    for (bool repairs = false;; repairs = true) {
      u32 shift = begin_bit;
      do {
        pass(shift, end_bit - shift, repairs);
      } while ((shift += kBits) < end_bit);
      if (!__syncthreads_or(is_active_ && !is_in_order()) || repairs) return;
      if constexpr (kTracksOrigins) {  // back to the order of the input
        set_slots(0, kItems, [&](int i) { return origin(i); });
        move();
      }
    }
  }

 private:
  __device__ __forceinline__ u32 run_start() const { return self_.warp() * kRun; }

  // A thread has every 32nd key of its warp's run.
  __device__ __forceinline__ u32 position(int item) const {
    return run_start() + self_.lane() + item * self_.lanes();
  }

  __device__ __forceinline__ u32 index(int item) const {
    return Storage::index(position(0), item * self_.lanes());
  }

  __device__ __forceinline__ u32 digit(int item, u32 shift) const {
    return u32(keys_[item] >> shift) % (1 << kBits);
  }

  // Registers decide how long a tile can be, so a slot shares one with an origin or another slot.
  __device__ __forceinline__ u32 origin(int item) const { return u16(halves_[item]); }

  static __device__ __forceinline__ int slot_word(int item) {
    return kTracksOrigins ? item : item / 2;
  }
  static __device__ __forceinline__ int slot_bit(int item) {
    return kTracksOrigins || item % 2 ? 16 : 0;
  }

  __device__ __forceinline__ u32 slot(int item) const {
    return u16(halves_[slot_word(item)] >> slot_bit(item));
  }

  template <class SlotOf>
  __device__ __forceinline__ void set_slots(int first, int end, SlotOf slot_of) {
#pragma unroll
    for (int i = first; i < end; i += kTracksOrigins ? 1 : 2) {
      const u32 lower = kTracksOrigins ? halves_[i] : slot_of(i);
      const u32 upper = kTracksOrigins ? slot_of(i) : i + 1 < end ? slot_of(i + 1) : 0;
      halves_[slot_word(i)] = __byte_perm(lower, upper, 0x5410);
    }
  }

  // Sorts by the digit at `shift`. `bits` is how many remain to be sorted, that digit's included.
  __device__ __forceinline__ void pass(u32 shift, u32 bits, bool repairs) {
    ranks_.clear();
    if (is_active_) rank(shift, repairs);
    __syncthreads();

    const u32 filler = lesser((size_ + kRun - 1) / kRun * kRun, kSize) - size_;
    const bool varies = ranks_.scan(size_, filler, (1 << lesser<u32>(bits, kBits)) - 1);
    const bool is_last = bits <= kBits;  // the last pass always moves the tile to shared memory
    if (!__syncthreads_or(varies || is_last)) return;

    // The compiler would keep every digit from the ranking, and spill. Deriving them again is
    // nearly free, and a shift that it cannot recognise makes it do so.
    shift = __shfl_sync(self_.mask(), shift, 0);
    if (is_active_) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        halves_[slot_word(i)] += ranks_.first_slot(digit(i, shift)) << slot_bit(i);
      }
    }
    if constexpr (Storage::kIsOverlaid) __syncthreads();
    move();
  }

  __device__ __forceinline__ void rank(u32 shift, bool repairs) {
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      const int end = lesser(first + kBatch, kItems);
      if (ranks_.has_few_digits(digit(first, shift)) || repairs) {
        set_slots(first, end, [&](int i) { return ranks_.rank_by_matching(digit(i, shift)); });
      } else {
        set_slots(first, end, [&](int i) { return ranks_.rank_by_atomic(digit(i, shift)); });
        __syncwarp(self_.mask());
      }
    }
  }

  // Takes each item to its slot.
  __device__ __forceinline__ void move() {
    send(storage_.keys, [&](int i) { return keys_[i]; });
    if constexpr (Storage::kIsOverlaid && kTracksOrigins) {
      __syncthreads();
      receive(storage_.keys, keys_, key_before_run_);
      __syncthreads();
    }
    if constexpr (kTracksOrigins) send(storage_.origins, [&](int i) { return origin(i); });
    __syncthreads();
    if constexpr (!Storage::kIsOverlaid || !kTracksOrigins) {
      receive(storage_.keys, keys_, key_before_run_);
    }
    if constexpr (kTracksOrigins) receive(storage_.origins, halves_, origin_before_run_);
    if constexpr (Storage::kIsOverlaid) __syncthreads();
  }

  template <class T, class Item>
  __device__ __forceinline__ void send(T* staged, Item item) const {
    if (!is_active_) return;
#pragma unroll
    for (int i = 0; i < kItems; ++i) staged[Storage::index(slot(i))] = T(item(i));
  }

  template <class T>
  __device__ __forceinline__ void receive(const T* staged, Widened<T>* items,
                                          Widened<T>& before_run) const {
    if (!is_active_) return;
#pragma unroll
    for (int i = 0; i < kItems; ++i) items[i] = staged[index(i)];
    if (self_.warp() > 0) before_run = staged[Storage::index(run_start() - 1)];
  }

  // Returns the item one position before this one.
  template <class T>
  __device__ __forceinline__ T predecessor(const T* items, T before_run, int item) const {
    const u32 lane = self_.lane(), last = self_.lanes() - 1;
    const T own = items[item], earlier = item > 0 ? items[item - 1] : before_run;
    return value_of_lane(lane < last ? own : earlier, lane > 0 ? lane - 1 : last, self_.mask());
  }

  __device__ __forceinline__ bool is_in_order() const {
    bool in_order = true;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const auto low = predecessor(keys_, key_before_run_, i), high = keys_[i];
      const bool tie_holds =
          !kTracksOrigins || predecessor(halves_, origin_before_run_, i) <= halves_[i];
      in_order &= (low < high) | ((low == high) & tie_holds);
    }
    return in_order;
  }

  const Storage storage_;
  const TileRanks<kThreads, kBits> ranks_;
  const Group<kThreads> self_;
  const u32 size_;
  const bool is_active_;
  Widened<Key> keys_[kItems], key_before_run_ = 0;
  u32 halves_[kItems], origin_before_run_ = 0;
};

}  // namespace cupyprims::detail
