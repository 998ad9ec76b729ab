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

  __device__ __forceinline__ void store(T* first) const {
    *reinterpret_cast<uint4*>(first) = {words[0], words[1], words[2], words[3]};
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
    if constexpr (sizeof(T) == 16) {
      return bit_cast<T>(*this);
    } else if constexpr (sizeof(T) == 8) {
      return u64(words[2 * i + 1]) << 32 | words[2 * i];
    } else {
      return T(words[i * sizeof(T) / 4] >> bit_in_word(i));
    }
  }

  __device__ __forceinline__ Pack reversed() const {
    if constexpr (sizeof(T) < 4) {
      auto word = [&](int i) { return __byte_perm(words[i], 0, sizeof(T) == 1 ? 0x0123 : 0x1032); };
      return {{word(3), word(2), word(1), word(0)}};
    } else {
      return gather([&](int i) { return (*this)[kSize - 1 - i]; });
    }
  }

  // How many elements lie between the previous 16-byte boundary and `element`.
  static __device__ __forceinline__ u32 misalignment(const T* element) {
    return reinterpret_cast<u64>(element) % 16 / sizeof(T);
  }

  // How many lie from `element` to the next boundary; none if it is on one.
  static __device__ __forceinline__ u32 to_boundary(const T* element) {
    return (kSize - misalignment(element)) % kSize;
  }

 private:
  static __device__ __forceinline__ int bit_in_word(int i) { return i * sizeof(T) % 4 * 8; }
};

// A pack at any element's address. It is read as aligned words, which is faster than reading wider
// pieces and selecting among them. Realigning is a separate step, so that loads can overlap.
template <class T>
struct UnalignedPack {
  using Word = Widened<T>;
  static constexpr int kWords = 16 / sizeof(Word) + (sizeof(T) < 4);

  Word words[kWords];
  u32 address;

  // `sizeof(words)` bytes from `first` must be readable.
  static __device__ __forceinline__ UnalignedPack load(const T* first) {
    const u64 address = reinterpret_cast<u64>(first);
    const auto* words = reinterpret_cast<const Word*>(sizeof(T) < 4 ? address / 4 * 4 : address);
    UnalignedPack loaded{{}, u32(address)};
#pragma unroll
    for (int i = 0; i < kWords; ++i) loaded.words[i] = __ldg(words + i);
    return loaded;
  }

  __device__ __forceinline__ operator Pack<T>() const {
    if constexpr (sizeof(T) < 4) {
      auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * address); };
      return {{word(0), word(1), word(2), word(3)}};
    } else {
      return Pack<T>::gather([&](int i) { return words[i]; });
    }
  }
};

}  // namespace cupyprims::detail
