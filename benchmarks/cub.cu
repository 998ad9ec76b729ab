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

#define SEGMENTED(name, Algorithm)                                                               \
  extern "C" int name##_float32(void* scratch, size_t* bytes, uint32_t length, float* in,        \
                                int* starts, float* out, int rows) {                             \
    return cub::Algorithm::SortKeys(scratch, *bytes, in, out, length, rows, starts, starts + 1); \
  }

// Each result is an index and a value, side by side.
extern "C" int segmented_argmax_float32(void* scratch, size_t* bytes, uint32_t, float* in,
                                        int* starts, cub::KeyValuePair<int, float>* out, int rows) {
  return cub::DeviceSegmentedReduce::ArgMax(scratch, *bytes, in, out, rows, starts, starts + 1);
}

#define ARGMIN(dtype, Key)                                                              \
  extern "C" int argmin_##dtype(void* scratch, size_t* bytes, uint32_t length, Key* in, \
                                Key* least, int64_t* index) {                           \
    return cub::DeviceReduce::ArgMin(scratch, *bytes, in, least, index, length);        \
  }

extern "C" int descending_sort_int64(void* scratch, size_t* bytes, uint32_t length, int64_t* in,
                                     int64_t* out) {
  return cub::DeviceRadixSort::SortKeysDescending(scratch, *bytes, in, out, length);
}

SORT(uint8, uint8_t)
SORT(float16, __half)
SORT(int32, int32_t)
SORT(uint32, uint32_t)
SORT(float32, float)
SORT(int64, int64_t)
SORT(float64, double)

ARGSORT(uint32, uint32_t)
ARGSORT(float32, float)
ARGSORT(int64, int64_t)
ARGSORT(float64, double)

SEGMENTED(segmented_sort, DeviceSegmentedSort)
SEGMENTED(segmented_radix_sort, DeviceSegmentedRadixSort)

ARGMIN(uint8, uint8_t)
ARGMIN(float16, __half)
ARGMIN(int32, int32_t)
ARGMIN(float32, float)
ARGMIN(float64, double)

#if CUB_VERSION >= 300200
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>

// It offers only this: any of several equal keys, in any order.
extern "C" int top_k_float32(void* scratch, size_t* bytes, uint32_t length, float* in,
                             uint32_t* indices, float* out, int k) {
  namespace execution = cuda::execution;
  const auto loosest = execution::require(execution::determinism::not_guaranteed,
                                          execution::output_ordering::unsorted);
  return cub::DeviceTopK::MaxPairs(scratch, *bytes, in, out, cuda::counting_iterator<uint32_t>(0),
                                   indices, length, k, loosest);
}
#endif

// The twin of the kernel in block_sort.cu.
template <class Key, int kRadixBits>
__global__ void __launch_bounds__(256) sort_tiles(const Key* in, Key* out) {
  using Sort = cub::BlockRadixSort<Key, 256, 16, cub::NullType, kRadixBits>;
  __shared__ typename Sort::TempStorage storage;
  const size_t first = size_t(blockIdx.x) * 256 * 16 + threadIdx.x;
  Key keys[16];
  for (int i = 0; i < 16; ++i) keys[i] = in[first + i * 256];
  Sort(storage).SortBlockedToStriped(keys);
  for (int i = 0; i < 16; ++i) out[first + i * 256] = keys[i];
}

#define TILES(dtype, Key, bits)                                                                 \
  extern "C" int tiles_##bits##_##dtype(void* scratch, size_t* bytes, uint32_t length, Key* in, \
                                        Key* out) {                                             \
    *bytes = 1;                                                                                 \
    if (scratch) sort_tiles<Key, bits><<<length / (256 * 16), 256>>>(in, out);                  \
    return cudaGetLastError();                                                                  \
  }

TILES(uint32, uint32_t, 4)
TILES(uint32, uint32_t, 5)
TILES(uint32, uint32_t, 6)
TILES(float32, float, 4)
TILES(float32, float, 5)
TILES(float32, float, 6)
