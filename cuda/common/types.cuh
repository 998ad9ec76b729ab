// The integer vocabulary. No standard header is included anywhere: each would add about a second
// to every compile.
#pragma once

namespace cupyprims::detail {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;
#if !defined(__CUDACC_RTC__) || \
    defined(__CUDACC_RTC_INT128__)  // in our own kernels; users' need not ask NVRTC for it
using u128 = unsigned __int128;
#endif

template <class T>
constexpr T kAllOnes = T(~T(0));

template <bool kCondition, class Then, class Else>
struct Choice {
  using Type = Then;
};

template <class Then, class Else>
struct Choice<false, Then, Else> {
  using Type = Else;
};

template <bool kCondition, class Then, class Else>
using Choose = typename Choice<kCondition, Then, Else>::Type;

template <class A, class B>
constexpr bool kIsSame = false;
template <class T>
inline constexpr bool kIsSame<T, T> = true;

template <class T>
constexpr bool kIsVoid = kIsSame<T, void>;

template <class T>
struct Unqualified {
  using Type = T;
};

template <class T>
struct Unqualified<const T> : Unqualified<T> {};

template <class T>
using Mutable = typename Unqualified<T>::Type;

// A type as wide as the register that holds it.
template <class T>
using Widened = Choose<(sizeof(T) < 4), u32, T>;

template <class To, class From>
__device__ __forceinline__ To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

template <int kSize>
struct Bytes {
  u8 bytes[kSize];
};

// Any value as 32-bit words.
template <class T>
struct Words {
  u32 words[sizeof(T) / 4];
};

// A word filled with copies of a narrow value.
template <class T>
__device__ __forceinline__ constexpr u32 repeated(T value) {
  return kAllOnes<u32> / kAllOnes<T> * value;
}

template <class T>
__device__ __forceinline__ constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
__device__ __forceinline__ constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

// The exponent of the least power of two that is not below `count`.
__device__ __forceinline__ constexpr int bits_to_cover(int count) {
  int bits = 0;
  while (1 << bits < count) ++bits;
  return bits;
}

template <class Word>
__device__ __forceinline__ u32 leading_zeros(Word word) {
  return sizeof(Word) == 8 ? __clzll(word) : __clz(u32(word));
}

template <class Word>
__device__ __forceinline__ u32 top_word(Word word) {
  return u32(word >> (8 * sizeof(Word) - 32));
}

// An element that is only ever moved, aligned to the largest power of two that divides its size.
template <int kBytes>
struct alignas(kBytes % 16 ? kBytes & -kBytes : 16) Opaque {
  u8 bytes[kBytes];
};

}  // namespace cupyprims::detail
