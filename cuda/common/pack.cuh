// Sixteen bytes of elements: the unit in which arrays are streamed.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

template <class T>
struct Pack {
  static constexpr int kSize = 16 / sizeof(T);

  u32 words[4];

  // `first` is 16-byte aligned, and nothing writes there while the kernel reads.
  static __device__ __forceinline__ Pack load(const T* first) {
    const uint4 v = __ldg(reinterpret_cast<const uint4*>(first));
    return {{v.x, v.y, v.z, v.w}};
  }

  // From any element's address. It reads the aligned pieces around the pack, so up to `kOverread`
  // bytes after it must be readable.
  template <int kPiece>
  static __device__ __forceinline__ Pack load_unaligned(const T* first) {
    constexpr int kWords = 4 + (sizeof(T) < kPiece ? kPiece / 4 : 0);
    using Piece = Choose<kPiece == 4, u32, Choose<kPiece == 8, uint2, uint4>>;
    const u32 skipped = sizeof(T) < kPiece ? reinterpret_cast<u64>(first) % kPiece : 0;
    const auto* pieces = reinterpret_cast<const Piece*>(reinterpret_cast<const u8*>(first) - skipped);
    u32 words[kWords];
#pragma unroll
    for (int i = 0; i < kWords * 4 / kPiece; ++i) {
      const Piece piece = __ldg(pieces + i);
      memcpy(words + i * kPiece / 4, &piece, kPiece);
    }
#pragma unroll
    for (int by = kPiece / 8; by >= 1 && by * 4 >= sizeof(T); by /= 2) {
#pragma unroll
      for (int i = 0; i + by < kWords; ++i) words[i] = skipped & by * 4 ? words[i + by] : words[i];
    }
    Pack pack;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if constexpr (sizeof(T) < 4) {
        pack.words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skipped);
      } else {
        pack.words[i] = words[i];
      }
    }
    return pack;
  }

  // Builds a pack from `element(0)`, `element(1)` and so on.
  template <class Element>
  static __device__ __forceinline__ Pack gather(Element element) {
    Pack pack{};
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      const T value = element(i);
      pack.words[i * sizeof(T) / 4] |= u32(value) << bit_in_word(i);
      if constexpr (sizeof(T) == 8) pack.words[2 * i + 1] = u32(value >> 32);
    }
    return pack;
  }

  __device__ __forceinline__ T operator[](int i) const {
    if constexpr (sizeof(T) == 8) {
      return u64(words[2 * i + 1]) << 32 | words[2 * i];
    } else {
      return T(words[i * sizeof(T) / 4] >> bit_in_word(i));
    }
  }

  // How many elements lie between the previous 16-byte boundary and `element`.
  static __device__ __forceinline__ u32 misalignment(const T* element) {
    return reinterpret_cast<u64>(element) % 16 / sizeof(T);
  }

 private:
  static __device__ __forceinline__ int bit_in_word(int i) { return i * sizeof(T) % 4 * 8; }
};

}  // namespace cupyprims::detail
