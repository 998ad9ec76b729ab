// How a block reads many elements: in tiles, of which each thread takes a stripe into registers.
//
// Loading single elements needs no alignment. A warp's elements are adjacent, so its writes are
// too.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

// Every `kThreads`th element of a tile.
template <class T, int kThreads, int kItems>
class Stripe {
 public:
  static constexpr u32 kTile = kThreads * kItems;

  // Loads the stripe of the tile at `start`, up to `end`. All its loads are in flight together.
  template <class Read>
  __device__ __forceinline__ Stripe(u64 start, u64 end, Read read)
      : first_(start + threadIdx.x), size_(u32(lesser<u64>(end - start, kTile))) {
    if (size_ == kTile) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) items[i] = read(index(i));
    } else {
#pragma unroll
      for (int i = 0; i < kItems; ++i) items[i] = holds(i) ? read(index(i)) : 0;
    }
  }

  Widened<T> items[kItems];

  __device__ __forceinline__ u64 index(int i) const { return first_ + i * kThreads; }

  // Calls `visit(i)` for each item that exists.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    if (size_ == kTile) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) visit(i);
    } else {
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        if (!holds(i)) break;
        visit(i);
      }
    }
  }

 private:
  __device__ __forceinline__ bool holds(int i) const {
    return int(size_ - threadIdx.x) > i * kThreads;
  }

  const u64 first_;
  const u32 size_;
};

// `count` elements, each of which stands for `value_of(element, index)`.
template <int kThreads, int kStripeItems, class T, class ValueOf>
struct Source {
  static constexpr int kItems = kStripeItems;
  static constexpr u64 kTile = kThreads * kItems;

  const T* elements;
  u64 count;
  ValueOf value_of;

  __device__ __forceinline__ auto operator[](u64 index) const {
    return value_of(elements[index], index);
  }

  __device__ __forceinline__ Stripe<T, kThreads, kItems> stripe_at(u64 start) const {
    return {start, count, [&](u64 index) { return elements[index]; }};
  }

  // Calls `visit(start)` for each tile of part number `part`.
  template <class Visit>
  __device__ __forceinline__ void for_each_tile(u32 part, u32 parts, Visit visit) const {
    for (u64 start = part * kTile; start < count; start += parts * kTile) visit(start);
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_value(u32 part, u32 parts, Visit visit) const {
    for_each_tile(part, parts, [&](u64 start) {
      const auto stripe = stripe_at(start);
      stripe.for_each([&](int i) { visit(value_of(stripe.items[i], stripe.index(i))); });
    });
  }
};

template <int kThreads, int kItems, class T, class ValueOf>
__device__ __forceinline__ Source<kThreads, kItems, T, ValueOf> source_of(const T* elements,
                                                                          u64 count,
                                                                          ValueOf value_of) {
  return {elements, count, value_of};
}

}  // namespace cupyprims::detail
