// CUDA's intrinsics, from their definitions.
#pragma once

#include "interface.h"

namespace emulator {

inline Word joined(unsigned low, unsigned high) { return Word(high) << 32 | low; }

// `z` plus the dot product of the `Left` parts of `x` and as many low `Right` parts of `y`.
template <class Left, class Right>
unsigned dot(unsigned x, unsigned y, unsigned z) {
  for (unsigned i = 0; i < 4 / sizeof(Left); ++i) {
    z += Left(x >> 8 * sizeof(Left) * i) * Right(y >> 8 * i);
  }
  return z;
}

inline unsigned by_halves(unsigned a, unsigned b, unsigned (*operation)(unsigned, unsigned)) {
  return operation(a >> 16, b >> 16) << 16 | (operation(a & 0xffff, b & 0xffff) & 0xffff);
}

}  // namespace emulator

extern "C" float sqrtf(float);
extern "C" double floor(double), ceil(double), rint(double), fabs(double);

inline double __dmul_rn(double x, double y) {
  const volatile double product = x * y;  // never fused
  return product;
}

inline double __fma_rn(double x, double y, double z) { return __builtin_fma(x, y, z); }

inline unsigned __vcmpne4(unsigned x, unsigned y) {
  unsigned differing = 0;
  for (unsigned byte = 0xff; byte; byte <<= 8) differing |= (x ^ y) & byte ? byte : 0;
  return differing;
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(emulator::Word x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline emulator::Word __brevll(emulator::Word x) {
  emulator::Word reversed = 0;
  for (int i = 0; i < 64; ++i) reversed = reversed << 1 | (x >> i & 1);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == -0x7FFFFFFF - 1) return 0;  // wrong, as on an H100
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if (mask >> bit & 1 && (offset -= step) == 0) return bit;
  }
  return ~0u;
}

inline int __hadd(int x, int y) { return (0ll + x + y) >> 1; }
inline int __rhadd(int x, int y) { return (1ll + x + y) >> 1; }
inline unsigned __uhadd(unsigned x, unsigned y) { return (0ll + x + y) >> 1; }
inline unsigned __urhadd(unsigned x, unsigned y) { return (1ll + x + y) >> 1; }
inline unsigned __sad(int x, int y, unsigned z) { return __builtin_llabs(0ll + x - y) + z; }
inline unsigned __usad(unsigned x, unsigned y, unsigned z) {
  return __builtin_llabs(0ll + x - y) + z;
}

inline int __mul24(unsigned x, unsigned y) { return 1ll * (int(x << 8) >> 8) * (int(y << 8) >> 8); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
inline int __mulhi(int x, int y) { return 1ll * x * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return emulator::Word(x) * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return __int128_t(x) * y >> 64; }
inline emulator::Word __umul64hi(emulator::Word x, emulator::Word y) {
  return __uint128_t(x) * y >> 64;
}

inline int __dp4a(int x, int y, int z) { return emulator::dot<signed char, signed char>(x, y, z); }
inline unsigned __dp4a(unsigned x, unsigned y, unsigned z) {
  return emulator::dot<unsigned char, unsigned char>(x, y, z);
}
inline int __dp2a_lo(int x, int y, int z) { return emulator::dot<short, signed char>(x, y, z); }
inline unsigned __dp2a_lo(unsigned x, unsigned y, unsigned z) {
  return emulator::dot<unsigned short, unsigned char>(x, y, z);
}
template <class T>
T __dp2a_hi(T x, T y, T z) {
  return __dp2a_lo(x, y >> 16, z);
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return emulator::joined(low, high) << (shift < 32 ? shift : 32) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return emulator::joined(low, high) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned picked = 0;
  for (int i = 0; i < 4; ++i) {
    picked |= (emulator::joined(low, high) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  }
  return picked;
}

inline unsigned __vminu2(unsigned a, unsigned b) {
  return emulator::by_halves(a, b, [](unsigned x, unsigned y) { return x < y ? x : y; });
}

inline unsigned __vmaxu2(unsigned a, unsigned b) { return ~__vminu2(~a, ~b); }

inline unsigned __vimin3_u16x2(unsigned a, unsigned b, unsigned c) {
  return __vminu2(__vminu2(a, b), c);
}

inline unsigned __vadd2(unsigned a, unsigned b) {
  return emulator::by_halves(a, b, [](unsigned x, unsigned y) { return x + y; });
}

inline unsigned __viaddmin_u16x2(unsigned a, unsigned b, unsigned c) {
  return __vminu2(__vadd2(a, b), c);
}

inline unsigned __viaddmax_u16x2(unsigned a, unsigned b, unsigned c) {
  return __vmaxu2(__vadd2(a, b), c);
}
