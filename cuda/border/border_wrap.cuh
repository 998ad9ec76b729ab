// The "border_wrap" header: an array that a user's kernel can read at any coordinate.
#pragma once

#include "border/index.cuh"

namespace cupyprims {

// A kernel takes it by value, from `BorderWrap.kernel_arg()` in cupyprims/_border/wrap.py.
// `kActive` has a flag for each dimension: whether the border extends it.
template <class T, Border kBorder, bool... kActive>
class BorderWrap {
  static constexpr int kRank = sizeof...(kActive);
  static constexpr int kInactive = (!kActive + ... + 0);
  using Value = detail::Mutable<T>;

  static_assert(kRank > 0, "give a flag for each dimension");
  static_assert(sizeof(T) <= 16, "T is the array's element");

 public:
  __device__ __forceinline__ long long length(int dimension) const {
    return dimensions_[dimension].length;
  }

  template <class... Coordinates>
  __device__ __forceinline__ Value operator()(Coordinates... coordinates) const {
    const Offsets offsets = locate(coordinates...);
    return offsets.is_outside ? value_at(offsets.value) : read(element_at(offsets.element));
  }

  template <class... Coordinates>
  __device__ __forceinline__ T* ptr(Coordinates... coordinates) const {
    const Offsets offsets = locate(coordinates...);
    return offsets.is_outside ? nullptr : element_at(offsets.element);
  }

  // Without indices, the value at index 0 of every inactive dimension.
  template <class... Indices>
  __device__ __forceinline__ Value border_value(Indices... indices) const {
    static_assert(sizeof...(Indices) == 0 || sizeof...(Indices) == kInactive,
                  "give an index for each inactive dimension, or none");
    constexpr bool kIsActive[] = {kActive...};
    const i64 at[kInactive + 1] = {i64(indices)...};
    i64 offset = 0;
#pragma unroll
    for (int d = 0, next = 0; d < kRank; ++d) {
      if (!kIsActive[d]) offset += at[next++] * dimensions_[d].value_stride;
    }
    return value_at(offset);
  }

 private:
  using i64 = detail::i64;

  struct Offsets {
    i64 element, value;
    bool is_outside;
  };

  template <class... Coordinates>
  __device__ __forceinline__ Offsets locate(Coordinates... coordinates) const {
    static_assert(sizeof...(Coordinates) == kRank, "give a coordinate for each dimension");
    constexpr bool kIsActive[] = {kActive...};
    const i64 at[] = {detail::as_coordinate(coordinates)...};
    Offsets offsets{};
#pragma unroll
    for (int d = 0; d < kRank; ++d) {
      const Dimension& dimension = dimensions_[d];
      const i64 index = kIsActive[d] ? border_index<kBorder>(at[d], dimension.length) : at[d];
      offsets.element += index * dimension.stride;
      if (!kIsActive[d]) offsets.value += index * dimension.value_stride;
      if (kIsActive[d] && kBorder == Border::kConstant) offsets.is_outside |= index < 0;
    }
    return offsets;
  }

  template <class Element>
  static __device__ __forceinline__ Element read(const Element* element) {
    return *element;
  }

  // Any byte but zero is true, where C++'s own bool may hold only 0 or 1.
  static __device__ __forceinline__ bool read(const bool* element) {
    return *reinterpret_cast<const detail::u8*>(element) != 0;
  }

  __device__ __forceinline__ T* element_at(i64 offset) const {
    return reinterpret_cast<T*>(elements_ + offset);
  }

  __device__ __forceinline__ Value value_at(i64 offset) const {
    if (values_) return read(reinterpret_cast<const T*>(values_ + offset));
    Value value;
    memcpy(&value, constant_, sizeof(T));
    return value;
  }

  char* elements_;
  const char* values_;  // null if the value is a constant
  detail::u64 constant_[2];
  struct Dimension {
    i64 length, stride, value_stride;  // strides are in bytes
  } dimensions_[kRank];
};

}  // namespace cupyprims
