// Copies a window in which some of the array's axes take their coordinates from arrays.
//
// Parameters: those of job.cuh; kThreads; kItems, for each thread; Coordinate, an integer;
// kLookups, the number of those arrays.
#include "border/job.cuh"

namespace cupyprims::detail {

struct Job {
  Window window;
  struct Lookup {
    i64 length, stride;  // of the array's axis
    i64 strides[kRank];  // of the coordinates, along the window's axes
  } lookups[kLookups];
};

struct Coordinates {
  const Coordinate* arrays[kLookups];
};

__device__ __forceinline__ Source look_up(const Job& job, const Coordinates& coordinates,
                                          Count number) {
  const ResultIndex where = job.window.index_of(number);
  Source source = job.window.source(where);
#pragma unroll
  for (int k = 0; k < kLookups; ++k) {
    const Job::Lookup& lookup = job.lookups[k];
    Index offset = 0;
#pragma unroll
    for (int i = 0; i < kRank; ++i) offset += where.at[i] * Count(lookup.strides[i]);
    source.move<i64>(coordinates.arrays[k][offset], lookup.length, lookup.stride);
  }
  return source;
}

extern "C" __global__ void __launch_bounds__(kThreads)
    gather(const Memory memory, const Job job, const __grid_constant__ Fill fill,
           const Coordinates coordinates) {
  const Unit* const array = memory.array;
  Element* const result = memory.result;
  const Count size = job.window.size, first = Count(blockIdx.x) * (kThreads * kItems) + threadIdx.x;
  Item items[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const Count number = first + i * kThreads;
    if (number < size) items[i] = read(array, fill, look_up(job, coordinates, number));
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    if (const Count number = first + i * kThreads; number < size) result[number] = items[i];
  }
}

}  // namespace cupyprims::detail
