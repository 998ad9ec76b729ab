// The integer vocabulary. No standard header is included anywhere: each would add about a second
// to every compile.
#pragma once

namespace cupyprims::detail {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

template <class T>
constexpr T kAllOnes = T(~T(0));

template <class T>
__device__ __forceinline__ constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
__device__ __forceinline__ constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

// An element that is only ever moved, aligned to the largest power of two that divides its size.
template <int kBytes>
struct alignas(kBytes % 16 ? kBytes & -kBytes : 16) Opaque {
  u8 bytes[kBytes];
};

}  // namespace cupyprims::detail
