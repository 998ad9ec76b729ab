// The `Format` of a C++ type, for the headers that users' kernels include.
#pragma once

#include "common/keys.cuh"

// Declared as in cuda_fp16.h and cuda_bf16.h, which only a kernel that uses them needs to include.
struct __half;
struct __nv_bfloat16;

namespace cupyprims::detail {

template <class T>
using BitsOf =
    Choose<sizeof(T) == 1, u8, Choose<sizeof(T) == 2, u16, Choose<sizeof(T) == 4, u32, u64>>>;

template <class T>
struct FormatOf : Format<BitsOf<T>, (T(-1) < T(0)), 0> {
  static_assert(sizeof(T() % T(1)) > 0, "T is bool, an integer, or a real float of 16 to 64 bits");
};
template <>
struct FormatOf<__nv_bfloat16> : Float<u16, 7> {};
template <>
struct FormatOf<__half> : Float<u16, 10> {};
template <>
struct FormatOf<float> : Float<u32, 23> {};
template <>
struct FormatOf<double> : Float<u64, 52> {};

template <Nans kNans>
struct KeyMap<FormatOf<bool>, kNans> : KeyMap<Bool, kNans> {};

}  // namespace cupyprims::detail
