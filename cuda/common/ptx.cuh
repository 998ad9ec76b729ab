// All inline PTX but that of the filters' networks, and every instruction that is newer than sm_75.
// Each has a fallback in plain CUDA C++ with the same meaning.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

constexpr u32 kAllLanes = ~0u;

// These two pass one word between blocks. They need no fence if the reader needs only that word.
template <class Word>
__device__ __forceinline__ Word load_relaxed(const Word* address) {
#ifdef __CUDA_ARCH__
  Word word;
  if constexpr (sizeof(Word) == 4) {
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(address));
  } else {
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address));
  }
  return word;
#else
  return *static_cast<const volatile Word*>(address);
#endif
}

template <class Word>
__device__ __forceinline__ void store_relaxed(Word* address, Word word) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Word) == 4) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(word));
  } else {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(word));
  }
#else
  *static_cast<volatile Word*>(address) = word;
#endif
}

// Asks the L2 cache to load up to a tile of elements while the caller computes. It does nothing
// before sm_90.
template <class T>
__device__ __forceinline__ void prefetch_to_l2(const T* first, u32 count) {
#if __CUDA_ARCH__ >= 900
  const u64 begin = (reinterpret_cast<u64>(first) + 15) / 16 * 16;
  const u64 end = reinterpret_cast<u64>(first + count) / 16 * 16;
  if (begin < end) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(begin), "r"(u32(end - begin)));
  }
#endif
}

// These two return their argument, but hide how it was computed. The compiler would otherwise add
// an index to each of its terms in turn, which costs several instructions for every access.
template <class T>
__device__ __forceinline__ T* shared_base(T* pointer) {
#ifdef __CUDA_ARCH__
  u32 address = u32(__cvta_generic_to_shared(pointer));
  asm("" : "+r"(address));
  pointer = static_cast<T*>(__cvta_shared_to_generic(address));
#endif
  return pointer;
}

template <class T>
__device__ __forceinline__ T* global_base(T* pointer) {
#ifdef __CUDA_ARCH__
  u64 address = __cvta_generic_to_global(pointer);
  asm("" : "+l"(address));
  pointer = static_cast<T*>(__cvta_global_to_generic(address));
#endif
  return pointer;
}

// `a + b`, `a - b`, `a * b` or `a / b`, as IEEE 754 has them. CuPy compiles with -ftz=true, under
// which the operators would flush subnormals. These are also never fused or approximated.
template <char kOperator>
__device__ __forceinline__ float exactly(float a, float b) {
#ifdef __CUDA_ARCH__
  float result;
  if constexpr (kOperator == '+') asm("add.rn.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  if constexpr (kOperator == '-') asm("sub.rn.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  if constexpr (kOperator == '*') asm("mul.rn.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  if constexpr (kOperator == '/') asm("div.rn.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  return result;
#else
  return kOperator == '+' ? a + b : kOperator == '-' ? a - b : kOperator == '*' ? a * b : a / b;
#endif
}

// Takes and returns the bits of float16 numbers.
__device__ __forceinline__ u16 subtract_halves(u16 a, u16 b) {
#ifdef __CUDA_ARCH__
  u16 difference;
  asm("sub.rn.f16 %0, %1, %2;" : "=h"(difference) : "h"(a), "h"(b));
  return difference;
#else
  return bit_cast<u16>(_Float16(bit_cast<_Float16>(a) - bit_cast<_Float16>(b)));
#endif
}

// The least of the warp's 32 words, in every lane.
__device__ __forceinline__ u32 warp_min_word(u32 word) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(kAllLanes, word);
#else
  for (int distance = 16; distance > 0; distance /= 2) {
    word = lesser(word, __shfl_xor_sync(kAllLanes, word, distance));
  }
  return word;
#endif
}

__device__ __forceinline__ u32 warp_sum(u32 word) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, word);
#else
  for (u32 distance = 16; distance > 0; distance /= 2) {
    word += __shfl_xor_sync(kAllLanes, word, distance);
  }
  return word;
#endif
}

}  // namespace cupyprims::detail
