// CUB behind C entry points. As in CUB, a call with null scratch only reports the bytes it needs.
#include <cuda_fp16.h>

#include <cstdint>
#include <cub/cub.cuh>

extern "C" int cub_version() { return CUB_VERSION; }

// Lengths are 32-bit, CUB's faster case.
#define SORT(dtype, Key)                                                                          \
  extern "C" int sort_##dtype(void* scratch, size_t* bytes, uint32_t length, Key* in, Key* out) { \
    return cub::DeviceRadixSort::SortKeys(scratch, *bytes, in, out, length);                      \
  }

#define ARGSORT(dtype, Key)                                                                        \
  extern "C" int argsort_##dtype(void* scratch, size_t* bytes, uint32_t length, Key* in, Key* out, \
                                 uint32_t* positions, uint32_t* order) {                           \
    return cub::DeviceRadixSort::SortPairs(scratch, *bytes, in, out, positions, order, length);    \
  }

#define ARGMIN(dtype, Key)                                                              \
  extern "C" int argmin_##dtype(void* scratch, size_t* bytes, uint32_t length, Key* in, \
                                Key* least, int64_t* index) {                           \
    return cub::DeviceReduce::ArgMin(scratch, *bytes, in, least, index, length);        \
  }

SORT(uint8, uint8_t)
SORT(float16, __half)
SORT(uint32, uint32_t)
SORT(float32, float)
SORT(int64, int64_t)
SORT(float64, double)

ARGSORT(float32, float)
ARGSORT(int64, int64_t)
ARGSORT(float64, double)

ARGMIN(uint8, uint8_t)
ARGMIN(float16, __half)
ARGMIN(int32, int32_t)
ARGMIN(float32, float)
ARGMIN(float64, double)
