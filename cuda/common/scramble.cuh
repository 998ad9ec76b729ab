// Cheap hashes: for tables, and for samples that must not fall in step with a period in the data.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

constexpr u32 kGoldenRatio = 0x9e3779b1;  // the digits after the point, in 32 bits

// benchmarks/distributions.py has a copy, to fool the samples.
__device__ __forceinline__ u32 scrambled(u32 number) {
  number *= kGoldenRatio;
  return (number ^ number >> 15) * kGoldenRatio;
}

// The high bits are the best mixed.
__device__ __forceinline__ u64 hashed(u64 word) { return (word ^ word >> 32) * 0x9e3779b97f4a7c15; }

}  // namespace cupyprims::detail
