// Where the slots of a staged tile belong in the target.
//
// The tile is a sequence of runs, each of which goes to one place. A bit marks the first slot of
// each, so a slot finds its run by counting bits. That is cheaper than to classify its key again.
#pragma once

#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

// Runs are numbered from one, in the order of their slots. A barrier must follow each of the steps:
// `clear`, `mark`, `count_marks` with `direct`, and `for_each_slot`.
template <int kTileSize, int kMostRuns, int kThreads>
class StagedRuns {
  static constexpr u32 kStretch = kLanes * kLanes, kStretches = kTileSize / kStretch + 1;

  // For 32 slots.
  struct alignas(8) Word {
    u32 marks;
    u32 runs_before;
  };

 public:
  __device__ __forceinline__ void clear() {
    for (u32 i = threadIdx.x; i < kStretches * kLanes; i += kThreads) words_[i].marks = 0;
    if (threadIdx.x == 0) runs_before_stretch_[0] = 0;
  }

  __device__ __forceinline__ void mark(u32 run, BucketSpan slots) {
    atomicOr(&words_[slots.start / kLanes].marks, 1u << slots.start % kLanes);
#pragma unroll 1
    for (u32 i = slots.start / kStretch + 1; i <= slots.end() / kStretch; ++i) {
      runs_before_stretch_[i] = run;
    }
  }

  __device__ __forceinline__ void count_marks(u32 size) {
    for (u32 i = threadIdx.x; i / kLanes * kStretch < size; i += kThreads) {
      const u32 marks = __popc(words_[i].marks);
      words_[i].runs_before =
          runs_before_stretch_[i / kLanes] + warp_inclusive_sum(marks, lane_id()) - marks;
    }
  }

  __device__ __forceinline__ void direct(u32 run, u32 first_slot, u32 first_position) {
    offsets_[run] = first_position - first_slot;
  }

  // Calls `send(position, prepare(slot, opens_a_run))` for each of these slots. It prepares a batch
  // at a time, because a store holds back every load behind it.
  template <class Prepare, class Send>
  __device__ __forceinline__ void for_each_slot(BucketSpan slots, Prepare prepare,
                                                Send send) const {
    u32 first = slots.start + threadIdx.x;
    const u32 own_bit = 1 << first % kLanes, bits_so_far = 2 * own_bit - 1, end = slots.end();
    const Word* words = words_ + first / kLanes;
    const auto take = [&](auto count) {
      constexpr int kCount = sizeof(count);
      u32 positions[kCount];
      decltype(prepare(0, false)) batch[kCount];
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const Word word = words[i * kThreads / kLanes];
        const u32 run = word.runs_before + __popc(word.marks & bits_so_far);
        positions[i] = offsets_[run] + first + i * kThreads;
        batch[i] = prepare(u64(first) + i * kThreads, word.marks & own_bit);
      }
#pragma unroll
      for (int i = 0; i < kCount; ++i) send(positions[i], batch[i]);
      first += kCount * kThreads;
      words += kCount * kThreads / kLanes;
    };
#pragma unroll 1
    while (first + (kBatch - 1) * kThreads < end) take(Bytes<kBatch>{});
#pragma unroll 1
    while (first < end) take(Bytes<1>{});
  }

  __device__ __forceinline__ bool opens_a_run(u32 slot) const {
    return words_[slot / kLanes].marks >> slot % kLanes & 1;
  }

 private:
  Word words_[kStretches * kLanes];
  u32 runs_before_stretch_[kStretches];
  u32 offsets_[kMostRuns + 1];  // from a slot to its position
};

}  // namespace cupyprims::detail
