// Makes the bucket sort of bare floats stable.
//
// The only ties that show are among the zeros and among the NaNs. They are listed when the keys are
// counted, and written again in input order at the end. More than `kMostTies` are left to the sort
// by digits, unless all of them are +0.0. `kMostTies` is zero if the sort need not be stable.
#pragma once

#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

class TieLister {
 public:
  __device__ __forceinline__ explicit TieLister(BucketState& state) : state_(state) {}

  __device__ __forceinline__ void add(Tie tie) {
    differ_ |= tie.bits != 0;
    if (slot_ <= kMostTies) slot_ = atomicAdd(&state_.tie_count, 1u);
    if (slot_ <= kMostTies) state_.ties[slot_] = tie;
  }

  // The whole block calls it.
  __device__ __forceinline__ void close() const {
    if (__syncthreads_or(differ_) && threadIdx.x == 0) state_.ties_differ = true;
  }

 private:
  BucketState& state_;
  u32 slot_ = 0;
  bool differ_ = false;
};

__device__ __forceinline__ bool can_restore_ties(const BucketState& state) {
  return !state.ties_differ || state.tie_count <= kMostTies;
}

// A binary search: how many numbers below `size` pass the test. Those that pass must come first.
template <class Test>
__device__ __forceinline__ u32 count_leading(u32 size, Test passes) {
  u32 count = 0;
  while (size > 0) {
    const u32 half = size / 2;
    if (passes(count + half)) count += size - half;
    size = half;
  }
  return count;
}

// One block calls it, once the results are otherwise complete.
template <int kThreads>
__device__ __forceinline__ void restore_ties(const BucketMemory& memory, const BucketJob& job) {
  const BucketState& state = *memory.state;
  Key* results = static_cast<Key*>(memory.output.keys);
  const auto comparable = [&](Key bits) { return Map::merge_ties(job.key_of(bits)); };

  for (u32 i = threadIdx.x; i < state.tie_count; i += kThreads) {
    const Tie tie = state.ties[i];
    const Key key = comparable(tie.bits);
    // Other threads may be writing ties meanwhile, but only over their equals.
    u32 index = count_leading(u32(job.length),
                              [&](u32 j) { return comparable(load_relaxed(results + j)) < key; });
#pragma unroll 4
    for (u32 j = 0; j < state.tie_count; ++j) {
      const Tie other = state.ties[j];
      index += (other.position < tie.position) & (comparable(other.bits) == key);
    }
    store_relaxed(results + index, tie.bits);
  }
}

}  // namespace cupyprims::detail
