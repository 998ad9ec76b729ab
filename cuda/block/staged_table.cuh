// A table in global memory that a block looks up at random.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

// Returns a copy in shared memory if `room` elements hold it, and otherwise the table itself. The
// whole block calls it.
template <class T>
__device__ __forceinline__ const T* staged_if_it_fits(const T* table, u64 count, T* shared,
                                                      u64 room) {
  if (count > room) return table;
#pragma unroll 8
  for (u32 i = threadIdx.x; i < u32(count); i += blockDim.x) shared[i] = table[i];
  __syncthreads();
  return shared;
}

}  // namespace cupyprims::detail
