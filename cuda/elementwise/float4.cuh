// The "float4" device header: arithmetic with NumPy's float32 results, and aligned access.
#pragma once

#include "common/access.cuh"
#include "common/ptx.cuh"

namespace cupyprims {

// `first` is a multiple of `kAlignment` bytes, and is accessed in pieces of that size.
template <int kAlignment>
__device__ __forceinline__ float4 load(const float* first) {
  static_assert(kAlignment == 4 || kAlignment == 8 || kAlignment == 16, "must be 4, 8 or 16");
  return detail::load_aligned<float4, kAlignment>(first);
}

template <int kAlignment>
__device__ __forceinline__ void store(float* first, float4 vector) {
  static_assert(kAlignment == 4 || kAlignment == 8 || kAlignment == 16, "must be 4, 8 or 16");
  detail::store_aligned<kAlignment>(first, vector);
}

namespace detail {

template <char kOperator>
__device__ __forceinline__ float4 exactly(float4 a, float4 b) {
  return {exactly<kOperator>(a.x, b.x), exactly<kOperator>(a.y, b.y), exactly<kOperator>(a.z, b.z),
          exactly<kOperator>(a.w, b.w)};
}

}  // namespace detail
}  // namespace cupyprims

// They are global, like `float4` itself, so that lookup finds them from any namespace.
#define CUPYPRIMS_OPERATORS(op)                                       \
  __device__ __forceinline__ float4 operator op(float4 a, float4 b) { \
    return cupyprims::detail::exactly<*#op>(a, b);                    \
  }                                                                   \
  __device__ __forceinline__ float4 operator op(float4 a, float b) {  \
    return a op float4{b, b, b, b};                                   \
  }                                                                   \
  __device__ __forceinline__ float4 operator op(float a, float4 b) {  \
    return float4{a, a, a, a} op b;                                   \
  }

CUPYPRIMS_OPERATORS(+)
CUPYPRIMS_OPERATORS(-)
CUPYPRIMS_OPERATORS(*)
CUPYPRIMS_OPERATORS(/)
#undef CUPYPRIMS_OPERATORS
