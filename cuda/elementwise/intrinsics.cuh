// The integer functions. cupyprims/_elementwise/integers.py reads these prototypes, so each
// function's types and its operands' names are written only here.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail::intrinsics {

using i32 = int;

__device__ u32 brev(u32 x) { return __brev(x); }
__device__ u64 brevll(u64 x) { return __brevll(x); }
__device__ u32 byte_perm(u32 x, u32 y, u32 s) { return __byte_perm(x, y, s); }
__device__ i32 clz(i32 x) { return __clz(x); }
__device__ i32 clzll(i64 x) { return __clzll(x); }
__device__ i32 ffs(i32 x) { return __ffs(x); }
__device__ i32 ffsll(i64 x) { return __ffsll(x); }
__device__ i32 popc(u32 x) { return __popc(x); }
__device__ i32 popcll(u64 x) { return __popcll(x); }

__device__ i32 hadd(i32 x, i32 y) { return __hadd(x, y); }
__device__ i32 rhadd(i32 x, i32 y) { return __rhadd(x, y); }
__device__ u32 uhadd(u32 x, u32 y) { return __uhadd(x, y); }
__device__ u32 urhadd(u32 x, u32 y) { return __urhadd(x, y); }
__device__ i32 mul24(i32 x, i32 y) { return __mul24(x, y); }
__device__ u32 umul24(u32 x, u32 y) { return __umul24(x, y); }
__device__ i32 mulhi(i32 x, i32 y) { return __mulhi(x, y); }
__device__ u32 umulhi(u32 x, u32 y) { return __umulhi(x, y); }
__device__ i64 mul64hi(i64 x, i64 y) { return __mul64hi(x, y); }
__device__ u64 umul64hi(u64 x, u64 y) { return __umul64hi(x, y); }
__device__ u32 sad(i32 x, i32 y, u32 z) { return __sad(x, y, z); }
__device__ u32 usad(u32 x, u32 y, u32 z) { return __usad(x, y, z); }

__device__ u32 funnelshift_l(u32 lo, u32 hi, u32 n) { return __funnelshift_l(lo, hi, n); }
__device__ u32 funnelshift_r(u32 lo, u32 hi, u32 n) { return __funnelshift_r(lo, hi, n); }
__device__ u32 funnelshift_lc(u32 lo, u32 hi, u32 n) { return __funnelshift_lc(lo, hi, n); }
__device__ u32 funnelshift_rc(u32 lo, u32 hi, u32 n) { return __funnelshift_rc(lo, hi, n); }

// CUDA leaves a base beyond the word undefined, and finds bit 0 of any mask if n is INT_MIN.
__device__ u32 fns(u32 mask, u32 base, i32 n) {
  return base < 32 && n >= -32 ? __fns(mask, base, n) : ~0u;
}

// Where there are two overloads, the signed one must come first.
__device__ i32 dp4a(i32 x, i32 y, i32 z) { return __dp4a(x, y, z); }
__device__ u32 dp4a(u32 x, u32 y, u32 z) { return __dp4a(x, y, z); }
__device__ i32 dp2a_lo(i32 x, i32 y, i32 z) { return __dp2a_lo(x, y, z); }
__device__ u32 dp2a_lo(u32 x, u32 y, u32 z) { return __dp2a_lo(x, y, z); }
__device__ i32 dp2a_hi(i32 x, i32 y, i32 z) { return __dp2a_hi(x, y, z); }
__device__ u32 dp2a_hi(u32 x, u32 y, u32 z) { return __dp2a_hi(x, y, z); }

__device__ u8 bitwise_count(i32 x) { return __popc(x < 0 ? -u32(x) : x); }
__device__ u8 bitwise_count(u32 x) { return __popc(x); }
__device__ u8 bitwise_count(i64 x) { return __popcll(x < 0 ? -u64(x) : x); }
__device__ u8 bitwise_count(u64 x) { return __popcll(x); }

}  // namespace cupyprims::detail::intrinsics
