// Checks a kernel's arguments against what the host packs. cupyprims/_core/plans.py appends one
// assertion for each field to the kernel's source, so a disagreement fails to compile.
#pragma once

namespace cupyprims::detail {

template <int kNumber, class Kernel>
struct Argument;

template <class First, class... Rest>
struct Argument<0, void(First, Rest...)> {
  using Type = First;
};

template <int kNumber, class First, class... Rest>
struct Argument<kNumber, void(First, Rest...)> : Argument<kNumber - 1, void(Rest...)> {};

}  // namespace cupyprims::detail

#ifdef __CUDACC_RTC__  // NVRTC has `offsetof` only in a standard header
#define CUPYPRIMS_OFFSET(Type, field) __INTADDR__(&((Type*)0)->field)
#else
#define CUPYPRIMS_OFFSET(Type, field) __builtin_offsetof(Type, field)
#endif
