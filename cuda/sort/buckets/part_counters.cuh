// How many records of a tile belong to each part, and then which slot the next one gets.
//
// A part has several copies of its counter side by side, and a lane uses its own.
#pragma once

#include "common/group.cuh"

namespace cupyprims::detail {

template <int kParts, int kCopies, int kThreads>
class PartCounters {
  static_assert(kCopies % 4 == 0 && kParts % kLanes == 0);
  static constexpr u32 kQuads = kCopies / 4;
  static constexpr u32 kOwnParts = (kParts + kThreads - 1) / kThreads;

 public:
  // What to add to a slot to get its index in the target, for each of a thread's own parts.
  struct Offsets {
    u32 run_starts[kOwnParts], first_slots[kOwnParts];
    u32 records;  // in all the parts; only the first thread's is sure to be set

    __device__ __forceinline__ u32 operator[](u32 i) const {
      return run_starts[i] - first_slots[i];
    }
  };

  template <class Visit>
  static __device__ __forceinline__ void for_each_own_part(Visit visit) {
#pragma unroll
    for (u32 i = 0; i < kOwnParts; ++i) {
      if (threadIdx.x + i * kThreads < kParts) visit(i, threadIdx.x + i * kThreads);
    }
  }

  __device__ __forceinline__ void clear() {
    for (u32 i = threadIdx.x; i < kParts * kQuads; i += kThreads) quads_[i] = {};
  }

  // Counts a record, and once the counters are scanned gives it a slot.
  __device__ __forceinline__ u32 take(u32 part) {
    return atomicAdd(&reinterpret_cast<u32(*)[kCopies]>(quads_)[part][threadIdx.x % kCopies], 1u);
  }

  // Turns the counts into first slots, and moves each part's cursor past its run. The whole block
  // calls it. Nothing waits for the cursors until the result is used.
  __device__ __forceinline__ Offsets scan(u32* cursors) {
    Offsets offsets{};
    u32 sum = 0;
    for_each_own_part([&](u32 i, u32 part) {
      u32 total = 0;
#pragma unroll
      for (u32 j = 0; j < kQuads; ++j) {
        const uint4 counts = quad(part, j);
        total += counts.x + counts.y + counts.z + counts.w;
      }
      if (total) offsets.run_starts[i] = atomicAdd(cursors + part, total);
      sum += total;
    });

    const auto sums = Group<kThreads>{threadIdx.x}.exclusive_sum(sum, warp_sums_);
    offsets.records = sums.total;
    u32 slot = sums.before;
    for_each_own_part([&](u32 i, u32 part) {
      offsets.first_slots[i] = slot;
#pragma unroll
      for (u32 j = 0; j < kQuads; ++j) {
        const uint4 counts = quad(part, j);
        const u32 second = slot + counts.x, third = second + counts.y, fourth = third + counts.z;
        quad(part, j) = {slot, second, third, fourth};
        slot = fourth + counts.w;
      }
    });
    return offsets;
  }

 private:
  // Neighbouring threads start at different copies, and so in different banks.
  __device__ __forceinline__ uint4& quad(u32 part, u32 j) {
    return quads_[part * kQuads + (j + part * kQuads / 8) % kQuads];
  }

  uint4 quads_[kParts * kQuads];
  u32 warp_sums_[lesser(kParts, kThreads) / kLanes];
};

}  // namespace cupyprims::detail
