// The steps of a network. Each defines one node, as a variable, from earlier ones.
//
// They are macros, and PTX where they can be, because NVRTC takes seconds to inline thousands of
// calls into one function.
//
// Parameters: those of job.cuh; KEY_BITS, as a word holds them: 16, 32 or 64.
#pragma once

#include "filter/job.cuh"

namespace cupyprims::detail {

// Given one of two words, returns the other. Comparisons have one pipe and multiply-adds another,
// so a network that takes some of its maxima this way uses both.
__device__ __forceinline__ Word other_of(Word a, Word b, Word known, u32 one) {
  const auto other = [&](int shift) {
    return u32(a >> shift) * one + u32(b >> shift) + u32(known >> shift) * -one;
  };
  if constexpr (sizeof(Word) == 8) {
    return u64(other(32)) << 32 | other(0);
  } else {
    return other(0);
  }
}

}  // namespace cupyprims::detail

#if defined(__CUDA_ARCH__) && KEY_BITS == 32
#define PTX_TYPE ".u32"
#elif __CUDA_ARCH__ >= 900 && KEY_BITS == 16
#define PTX_TYPE ".u16x2"
#endif

#ifdef PTX_TYPE
#define COMPARE(instruction, node, a, b) \
  Word v##node;                          \
  asm(instruction PTX_TYPE " %0, %1, %2;" : "=r"(v##node) : "r"(v##a), "r"(v##b));
#define MIN(node, a, b) COMPARE("min", node, a, b)
#define MAX(node, a, b) COMPARE("max", node, a, b)
#define OTHER(node, a, b, known)                                                 \
  Word v##node;                                                                  \
  asm("{.reg .u32 sum; mad.lo.u32 sum, %1, %4, %2; mad.lo.u32 %0, %3, %5, sum;}" \
      : "=r"(v##node)                                                            \
      : "r"(v##a), "r"(v##b), "r"(v##known), "r"(one), "r"(-one));
#else
#define MIN(node, a, b) const Word v##node = lesser_keys(v##a, v##b);
#define MAX(node, a, b) const Word v##node = greater_keys(v##a, v##b);
#define OTHER(node, a, b, known) const Word v##node = other_of(v##a, v##b, v##known, one);
#endif

#define READ(node, slot) const Word v##node = keys[slot / kVector].words[slot % kVector];
#define WRITE(slot, ...) results[slot / kVector] = {{__VA_ARGS__}};
