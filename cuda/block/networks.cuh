// Sorting networks on registers, within a thread and across the lanes of a warp.
#pragma once

#include "common/collectives.cuh"

namespace cupyprims::detail {

template <class T>
__device__ __forceinline__ void put_in_order(T& low, T& high) {
  const T a = low, b = high;
  const bool swaps = b < a;
  low = swaps ? b : a;
  high = swaps ? a : b;
}

// Batcher's merge exchange (Knuth, algorithm 5.2.2M): 191 comparators for 32 items.
template <int kCount, class T>
__device__ __forceinline__ void sort_in_thread(T* items) {
  constexpr int kBits = bits_to_cover(kCount);
#pragma unroll
  for (int bit = kBits - 1; bit >= 0; --bit) {
#pragma unroll
    for (int reach = kBits; reach > bit; --reach) {
      const bool is_first = reach == kBits;
      const int distance = is_first ? 1 << bit : (1 << reach) - (1 << bit);
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if (i + distance < kCount && (i >> bit & 1) != is_first) {
          put_in_order(items[i], items[i + distance]);
        }
      }
    }
  }
}

// Batcher's odd-even merge of two sorted runs that follow one another. Each is thought of as padded
// on its far side to a power of two, and no comparator with the padding would do anything.
template <int kFirst, int kSecond, class T>
__device__ __forceinline__ void merge_runs_in_thread(T* items) {
  constexpr int kBits = bits_to_cover(greater(kFirst, kSecond)), kPadding = (1 << kBits) - kFirst;
#pragma unroll
  for (int bit = kBits; bit >= 0; --bit) {
#pragma unroll
    for (int i = 0; i < kFirst + kSecond; ++i) {
      if (i + (1 << bit) < kFirst + kSecond && ((kPadding + i) >> bit & 1) != (bit == kBits)) {
        put_in_order(items[i], items[i + (1 << bit)]);
      }
    }
  }
}

// Sorts items that rise and then fall, or a rotation of such.
template <int kCount, class T>
__device__ __forceinline__ void merge_in_thread(T* items) {
  if constexpr (kCount % 2) {
    sort_in_thread<kCount>(items);
  } else {
#pragma unroll
    for (int i = 0; i < kCount / 2; ++i) put_in_order(items[i], items[i + kCount / 2]);
    merge_in_thread<kCount / 2>(items);
    merge_in_thread<kCount / 2>(items + kCount / 2);
  }
}

template <class T>
__device__ __forceinline__ T lesser_or_greater(bool wants_lesser, T mine, T theirs) {
  if constexpr (sizeof(T) == 4) {
    return wants_lesser ? lesser(mine, theirs) : greater(mine, theirs);  // one instruction
  } else {
    return (theirs < mine) == wants_lesser ? theirs : mine;
  }
}

// A bitonic sort of the items of each `team` adjacent lanes. The first lane gets the least.
template <int kItems, class T>
__device__ __forceinline__ void sort_across_lanes(T (&items)[kItems], u32 team) {
  sort_in_thread<kItems>(items);
#pragma unroll 1
  for (u32 half = 1; half < team; half *= 2) {
    // Two sorted halves meet as mirror images, which spares the usual reversal of one.
    const bool in_first_half = !(lane_id() & half);
#pragma unroll
    for (int i = 0; i < (kItems + 1) / 2; ++i) {
      T &front = items[i], &back = items[kItems - 1 - i];
      const T their_front = value_of_lane(front, lane_id() ^ (2 * half - 1));
      const T their_back = value_of_lane(back, lane_id() ^ (2 * half - 1));
      front = lesser_or_greater(in_first_half, front, their_back);
      back = lesser_or_greater(in_first_half, back, their_front);
    }
#pragma unroll 1
    for (u32 distance = half / 2; distance > 0; distance /= 2) {
#pragma unroll
      for (T& item : items) {
        const T theirs = value_of_lane(item, lane_id() ^ distance);
        item = lesser_or_greater(!(lane_id() & distance), item, theirs);
      }
    }
    merge_in_thread<kItems>(items);
  }
}

// Gives every lane of a team the `kKept` least of the team's items, in order. No item may be
// greater than `filler`.
template <int kTeam, int kItems, int kKept, class T>
__device__ __forceinline__ void least_across_lanes(const T (&items)[kItems], T (&least)[kKept],
                                                   T filler) {
  T others[kKept];
  // Where two sorted runs meet as mirror images, the lesser of each pair are the least of both.
  const auto keep_least = [&] {
#pragma unroll
    for (int i = 0; i < kKept; ++i) least[i] = lesser(least[i], others[kKept - 1 - i]);
    merge_in_thread<kKept>(least);
  };
#pragma unroll
  for (int first = 0; first < kItems; first += kKept) {
    T(&run)[kKept] = first ? others : least;
#pragma unroll
    for (int i = 0; i < kKept; ++i) run[i] = first + i < kItems ? items[first + i] : filler;
    sort_in_thread<kKept>(run);
    if (first) keep_least();
  }
#pragma unroll 1
  for (u32 distance = 1; distance < kTeam; distance *= 2) {
#pragma unroll
    for (int i = 0; i < kKept; ++i) others[i] = value_of_lane(least[i], lane_id() ^ distance);
    keep_least();
  }
}

}  // namespace cupyprims::detail
