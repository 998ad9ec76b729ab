// Loads and stores of any value, in the widest pieces that its address allows.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

// A `T` cut into pieces that can be accessed whole, at an address that is a multiple of
// `kAlignment`.
template <class T, int kAlignment>
struct Pieces {
  static constexpr int kWidth = lesser<int>(kAlignment, sizeof(T)), kCount = sizeof(T) / kWidth;
  using Piece =
      Choose<kWidth == 16, uint4,
             Choose<kWidth == 8, uint2, Choose<kWidth == 4, u32, Choose<kWidth == 2, u16, u8>>>>;

  Piece pieces[kCount];

  static __device__ __forceinline__ void copy(void* to, const void* from) {
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      static_cast<Piece*>(to)[i] = static_cast<const Piece*>(from)[i];
  }
};

template <class T, int kAlignment>
__device__ __forceinline__ T load_aligned(const void* address) {
  Pieces<T, kAlignment> value;
  value.copy(value.pieces, address);
  return bit_cast<T>(value);
}

template <int kAlignment, class T>
__device__ __forceinline__ void store_aligned(void* address, T value) {
  const auto cut = bit_cast<Pieces<T, kAlignment>>(value);
  cut.copy(address, cut.pieces);
}

}  // namespace cupyprims::detail
