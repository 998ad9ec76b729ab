// A window onto an array that its border extends without end: what a pad or a slice copies into a
// contiguous result.
//
// Parameters: Element, as bits, and whether it is kAligned; Index, int or i64, which holds every
// coordinate, offset and element number; kRank; kBorder; kConstants (see Fill).
#pragma once

#include "border/index.cuh"
#include "common/axes.cuh"
#include "common/pack.cuh"

#include "parameters"

namespace cupyprims::detail {

using Count = CountOf<Index>;
// An element in a register. The bits above it may hold anything, because clearing them would take
// an instruction that waits for the load.
using Item = Widened<Element>;
using Unit = Choose<kAligned, Element, u8>;  // of strides and offsets

struct Memory {
  const Unit* array;
  Element* result;
};

__device__ __forceinline__ Element load(const Unit* address) {
  return load_element<Element, kAligned>(reinterpret_cast<const u8*>(address));
}

// Where an element of the result comes from.
struct Source {
  Index offset, value_offset;
  int side = -1;  // outside a constant border, the highest-numbered side that it lies beyond

  __device__ __forceinline__ bool is_fill() const { return side >= 0; }

  // Moves to a coordinate along one of the array's axes, whose sides have consecutive numbers.
  template <class Coordinate>
  __device__ __forceinline__ void move(Coordinate coordinate, Coordinate length, Index stride,
                                       int left_side = 0) {
    const Index index = border_index<kBorder>(coordinate, length);
    offset += Count(index) * Count(stride);
    if (kBorder == Border::kConstant && index < 0) {
      side = kConstants > 1 ? greater(side, left_side + (coordinate >= 0)) : 0;
    }
  }
};

// What lies outside a constant border: one constant, or one for each side, repeated to fill a pack.
template <int kCount>
struct FillOf {
  Pack<Element> constants[kCount];

  __device__ __forceinline__ Pack<Element> pack(Source source) const {
    return constants[kCount > 1 ? source.side : 0];
  }
  __device__ __forceinline__ Item item(Source source) const {
    return bit_cast<Pack<Item>>(pack(source))[0];
  }
};

// With no constants, the fill is an array, which may vary along the inactive axes. Only a constant
// border reads it.
template <>
struct FillOf<0> {
  const Unit* values;

  __device__ __forceinline__ Item item(Source source) const {
    return load(values + source.value_offset);
  }
};

using Fill = FillOf<kConstants>;

// An element's index along each axis of the result.
struct ResultIndex {
  Count at[kRank];
};

// How the source's index moves from one coordinate to the next, over a stretch of them.
enum Direction { kDown = -1, kStill, kUp, kUneven };

struct Window {
  struct Axis {
    Divisor<Count> extent;
    i64 start, step;                // of the coordinates
    i64 length, stride, left_side;  // of the array's axis
    i64 value_stride;

    __device__ __forceinline__ Index coordinate(Count at) const {
      return Count(start) + at * Count(step);
    }

    __device__ __forceinline__ Source moved(Source source, Count at) const {
      source.move(coordinate(at), Index(length), stride, left_side);
      source.value_offset += at * Count(value_stride);
      return source;
    }

    // The two ends of the stretch decide. An index moves by at most one for each coordinate, unless
    // it wraps, so if it has moved as far as the coordinate it has moved evenly.
    __device__ __forceinline__ Direction direction(Count at, Count advance) const {
      const Index first = coordinate(at), last = coordinate(at + advance), n = length;
      if constexpr (kBorder == Border::kConstant) {
        if ((first < 0) != (last < 0) || (first < n) != (last < n)) return kUneven;
        return Count(first) < Count(n) ? kUp : kStill;
      } else {
        const Index travel = border_index<kBorder>(last, n) - border_index<kBorder>(first, n);
        if (travel == last - first) return kUp;
        if (kBorder == Border::kReplicate) return travel == 0 ? kStill : kUneven;
        return kBorder != Border::kWrap && travel == first - last ? kDown : kUneven;
      }
    }
  };

  u64 size;
  i64 first_offset, first_value_offset;  // the offsets of index 0 on every axis
  Axis axes[kRank];

  __device__ __forceinline__ ResultIndex index_of(Count number) const {
    ResultIndex where;
#pragma unroll
    for (int i = kRank - 1; i > 0; --i) {
      const auto [outer, at] = axes[i].extent.divide(number);
      where.at[i] = at, number = outer;
    }
    where.at[0] = number;
    return where;
  }

  template <int kSkippedAxis = -1>
  __device__ __forceinline__ Source source(const ResultIndex& where) const {
    Source source{Index(first_offset), Index(first_value_offset)};
#pragma unroll
    for (int i = 0; i < kRank; ++i) {
      if (i != kSkippedAxis) source = axes[i].moved(source, where.at[i]);
    }
    return source;
  }
};

__device__ __forceinline__ Item read(const Unit* array, const Fill& fill, Source source) {
  return source.is_fill() ? fill.item(source) : load(array + source.offset);
}

}  // namespace cupyprims::detail
