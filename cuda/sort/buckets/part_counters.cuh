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
  // The run of each of a thread's own parts.
  struct OwnRuns {
    u32 first_positions[kOwnParts];
    u32 numbers_and_slots[kOwnParts];  // the run's number << 16 | its first slot; 0 if it is empty

    template <class Runs>
    __device__ __forceinline__ void direct(Runs& runs) const {
      for_each_own_part([&](u32 i, u32) {
        const u32 both = numbers_and_slots[i];
        if (both) runs.direct(both >> 16, u16(both), first_positions[i]);
      });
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

  // Counts a record, and once the counters are scanned gives it a slot. Other items take a spare
  // counter, because an atomic under a condition costs a branch.
  __device__ __forceinline__ u32 take(u32 part, bool is_record) {
    u32* own_copies = shared_base(reinterpret_cast<u32*>(quads_) + threadIdx.x % kCopies);
    return atomicAdd(own_copies + u64(is_record ? part : kParts) * kCopies, 1u);
  }

  // Turns the counts into first slots, marks the runs, and moves each part's cursor past its run.
  // The whole block calls it. Nothing waits for the cursors until the result is used.
  template <class Runs>
  __device__ __forceinline__ OwnRuns scan(u32* cursors, Runs& runs, u32& staged) {
    OwnRuns own{};
    u32 sum = 0;  // runs << 16 | records
    for_each_own_part([&](u32 i, u32 part) {
      u32 total = 0;
#pragma unroll
      for (u32 j = 0; j < kQuads; ++j) {
        const uint4 counts = quad(part, j);
        total += counts.x + counts.y + counts.z + counts.w;
      }
      if (total) own.first_positions[i] = atomicAdd(cursors + part, total);
      sum += total + (total ? 1 << 16 : 0);
    });

    const auto [before, total] = Group<kThreads>{threadIdx.x}.exclusive_sum(sum, warp_sums_);
    if (threadIdx.x == 0) staged = u16(total);
    u32 run = before >> 16, slot = u16(before);
    for_each_own_part([&](u32 i, u32 part) {
      const u32 first_slot = slot;
#pragma unroll
      for (u32 j = 0; j < kQuads; ++j) {
        const uint4 counts = quad(part, j);
        const u32 second = slot + counts.x, third = second + counts.y, fourth = third + counts.z;
        quad(part, j) = {slot, second, third, fourth};
        slot = fourth + counts.w;
      }
      if (slot == first_slot) return;
      runs.mark(++run, {first_slot, slot - first_slot});
      own.numbers_and_slots[i] = run << 16 | first_slot;
    });
    return own;
  }

 private:
  // Neighbouring threads start at different copies, and so in different banks.
  __device__ __forceinline__ uint4& quad(u32 part, u32 j) {
    return quads_[part * kQuads + (j + part * kQuads / 8) % kQuads];
  }

  uint4 quads_[(kParts + 1) * kQuads];
  u32 warp_sums_[lesser(kParts, kThreads) / kLanes];
};

}  // namespace cupyprims::detail
