// The ways in which an operand or a result can lie along one axis. Each is a kernel argument, and
// moves a chunk of consecutive elements between there and registers.
#pragma once

#include "common/access.cuh"
#include "common/pack.cuh"

namespace cupyprims::detail {

template <class T, int kCount>
struct Chunk {
  T items[kCount];
};

// A bool in memory, where any byte but zero is true. C++'s own may hold only 0 or 1.
struct BoolByte {
  u8 byte;

  __device__ __forceinline__ operator bool() const { return byte != 0; }
};

// The bytes from one element to the next, and from one component of a float4 to the next.
struct Steps {
  i64 element, component;
};

// A number from the host.
template <class T>
struct Constant {
  T value;

  template <int kCount>
  __device__ __forceinline__ Chunk<T, kCount> load(i64, Steps) const {
    Chunk<T, kCount> chunk;
    for (T& item : chunk.items) item = value;
    return chunk;
  }
};

// Contiguous elements, whose whole chunks start at multiples of `kAlignment`. The loads are plain
// ones, because the result may be the same memory.
template <class T, int kAlignment>
struct Dense {
  u8* bytes;

  template <int kCount>
  __device__ __forceinline__ Chunk<T, kCount> load(i64 first, Steps) const {
    return load_aligned<Chunk<T, kCount>, kAlignment>(bytes + first * sizeof(T));
  }

  template <int kCount>
  __device__ __forceinline__ void store(i64 first, Steps, Chunk<T, kCount> chunk) const {
    store_aligned<kAlignment>(bytes + first * sizeof(T), chunk);
  }
};

// Contiguous narrow elements, whose 16-byte chunks start inside a word. They are read as words, a
// little beyond both ends of the chunk.
template <class T>
struct Shifted : Dense<T, 1> {
  template <int kCount>
  __device__ __forceinline__ Chunk<T, kCount> load(i64 first, Steps steps) const {
    if constexpr (kCount == 1) {
      return Dense<T, 1>::template load<1>(first, steps);
    } else {
      const Pack<u8> pack = UnalignedPack<u8>::load(this->bytes + first * sizeof(T));
      return bit_cast<Chunk<T, kCount>>(pack);
    }
  }
};

// Evenly spaced elements: a slice, a column, or one element for all. `Part` is `T`, or `float` if a
// float4's components are spaced too.
template <class T, class Part, int kAlignment>
struct Stepped {
  static constexpr int kParts = sizeof(T) / sizeof(Part);

  u8* bytes;

  template <int kCount>
  __device__ __forceinline__ Chunk<T, kCount> load(i64 first, Steps steps) const {
    Chunk<Part, kCount * kParts> parts;
#pragma unroll
    for (int i = 0; i < kCount * kParts; ++i) {
      parts.items[i] = load_aligned<Part, kAlignment>(part(first, steps, i));
    }
    return bit_cast<Chunk<T, kCount>>(parts);
  }

  template <int kCount>
  __device__ __forceinline__ void store(i64 first, Steps steps, Chunk<T, kCount> chunk) const {
    const auto parts = bit_cast<Chunk<Part, kCount * kParts>>(chunk);
#pragma unroll
    for (int i = 0; i < kCount * kParts; ++i) {
      store_aligned<kAlignment>(part(first, steps, i), parts.items[i]);
    }
  }

 private:
  __device__ __forceinline__ u8* part(i64 first, Steps steps, int i) const {
    return bytes + first * steps.element +
           (i / kParts * steps.element + i % kParts * steps.component);
  }
};

}  // namespace cupyprims::detail
