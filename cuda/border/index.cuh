// The five borders, as one function from a coordinate to the index of an element.
#pragma once

#include "common/types.cuh"

namespace cupyprims {

// The values are CV-CUDA's and OpenCV's. The pictures extend `abcd`.
enum class Border {
  kConstant,    // vvv|abcd|vvv
  kReplicate,   // aaa|abcd|ddd
  kReflect,     // cba|abcd|dcb
  kWrap,        // bcd|abcd|abc
  kReflect101,  // dcb|abcd|cba
};

namespace detail {

template <class Index>
using CountOf = Choose<sizeof(Index) == 8, u64, u32>;

// A coordinate is signed whatever its type, so that `threadIdx.x - 1` can be left of the origin.
template <class Integer>
__device__ __forceinline__ constexpr auto as_coordinate(Integer value) {
  static_assert(sizeof(Integer() % 1) <= 8, "a coordinate is an integer of up to 64 bits");
  return Choose<sizeof(Integer) == 8, i64, int>(value);
}

}  // namespace detail

// Which of `length` elements lies at a coordinate, or -1 outside a constant border. Nothing
// overflows, and only a coordinate a whole period from the origin costs a division.
template <Border kBorder, class Coordinate, class Length>
__device__ __forceinline__ constexpr auto border_index(Coordinate coordinate, Length length) {
  using Index = decltype(detail::as_coordinate(coordinate) + detail::as_coordinate(length));
  using Count = detail::CountOf<Index>;
  const Index c = detail::as_coordinate(coordinate);
  const Count n = length;
  if (Count(c) < n) return c;

  if constexpr (kBorder == Border::kConstant) {
    return Index(-1);
  } else if constexpr (kBorder == Border::kReplicate) {
    return Index(c < 0 ? 0 : n - 1);
  } else {
    // Fold the left side onto the right: about element 0 for kReflect101, else about its left edge.
    constexpr Count kSkipped = kBorder == Border::kReflect101;
    const Count folded = c < 0 ? ~Count(c) + kSkipped : Count(c);
    const Count period =
        kBorder == Border::kWrap ? n : detail::greater<Count>(2 * (n - kSkipped), 1);
    const Count phase = folded < period ? folded : folded % period;
    const Count mirrored = period - 1 + kSkipped - phase;
    if constexpr (kBorder == Border::kWrap) return Index(c < 0 ? mirrored : phase);
    return Index(detail::lesser(phase, mirrored));
  }
}

}  // namespace cupyprims
