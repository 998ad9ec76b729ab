// CUDA C++'s built-ins for g++. Included before a kernel's source; like NVRTC, it brings in no
// standard header.
#pragma once

#include "interface.h"
#include "intrinsics.h"

#define __global__
#define __grid_constant__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define memcpy __builtin_memcpy

#define threadIdx (emulator::position().thread)
#define blockIdx (emulator::position().block)
#define blockDim (emulator::position().block_size)
#define gridDim (emulator::position().grid_size)

struct alignas(8) uint2 {
  unsigned x, y;
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

struct alignas(16) float4 {
  float x, y, z, w;
};

namespace emulator {

// `__shared__` declarations are rewritten to call this, each with a type of its own.
template <class Declaration>
Declaration& shared_variable() {
  static const char identity = 0;
  return *static_cast<Declaration*>(
      static_shared(&identity, sizeof(Declaration), alignof(Declaration)));
}

template <int...>
struct Indices {};

template <class... Arguments, int... kIndices>
void call_indexed(void (*kernel)(Arguments...), void** arguments, Indices<kIndices...>) {
  kernel(*static_cast<Arguments*>(arguments[kIndices])...);
}

template <class... Arguments>
void call(void (*kernel)(Arguments...), void** arguments) {
  call_indexed(kernel, arguments, Indices<__integer_pack(int(sizeof...(Arguments)))...>{});
}

template <class... Arguments>
const int* argument_sizes(void (*)(Arguments...)) {
  static const int sizes[] = {int(sizeof(Arguments))..., 0};
  return sizes;
}

template <class T, class Update>
[[gnu::no_sanitize("thread")]] T atomic(T* address, T operand, Update update) {
  begin_atomic(address, sizeof(T));
  const T old = *address;
  *address = update(old, operand);
  return old;
}

}  // namespace emulator

// Gives the launcher a kernel's entry and the sizes of its arguments.
#define EMULATOR_EXPORT(kernel)                                                          \
  extern "C" void call_##kernel(void** arguments) { emulator::call(kernel, arguments); } \
  extern "C" const int* sizes_##kernel() { return emulator::argument_sizes(kernel); }

inline void __syncthreads() { emulator::block_barrier(false); }
inline int __syncthreads_or(int vote) { return emulator::block_barrier(vote); }
inline void __syncwarp(unsigned mask = ~0u) { emulator::warp_barrier(mask); }
inline void __threadfence() {}

inline unsigned __ballot_sync(unsigned mask, int vote) { return emulator::ballot(mask, vote); }
inline unsigned __match_any_sync(unsigned mask, unsigned long long value) {
  return emulator::match(mask, value);
}
inline int __any_sync(unsigned mask, int vote) { return emulator::ballot(mask, vote) != 0; }

template <class T>
T __shfl_sync(unsigned mask, T value, int lane) {
  return T(emulator::shuffle(mask, value, lane % 32));
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits) {
  return __shfl_sync(mask, value, threadIdx.x % 32 ^ bits);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(mask, value, lane < distance ? lane : lane - distance);
}

template <class T>
T atomicAdd(T* address, T operand) {
  return emulator::atomic(address, operand, [](T a, T b) { return a + b; });
}

template <class T>
T atomicOr(T* address, T operand) {
  return emulator::atomic(address, operand, [](T a, T b) { return a | b; });
}

template <class T>
T atomicMax(T* address, T operand) {
  return emulator::atomic(address, operand, [](T a, T b) { return a < b ? b : a; });
}

template <class T>
T atomicCAS(T* address, T expected, T operand) {
  return emulator::atomic(address, operand, [=](T a, T b) { return a == expected ? b : a; });
}

template <class T>
T atomicExch(T* address, T operand) {
  return emulator::atomic(address, operand, [](T, T b) { return b; });
}

// Time stands still, so that runs repeat.
inline long long clock64() { return 0; }

// Checked here in one piece: the optimiser may split the load, and hide a misaligned one.
template <class T>
T __ldg(const T* address) {
  emulator::check_read(address, sizeof(T));
  return *address;
}

template <class T>
T __ldcs(const T* address) {
  return __ldg(address);
}

template <class T>
void __stcs(T* address, T value) {
  *address = value;
}
