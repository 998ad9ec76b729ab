// Writes the results in the order of the index: a thread for each of its labels. An absent label
// gets zeros.
//
// Parameters: those of job.cuh, with the results' Dtype; kThreads.
#include "label/job.cuh"

namespace cupyprims::detail {

struct Results {
  Bits* values[2];   // for each side
  u64* positions;    // of one side after the other
  bool* is_present;  // or null
  // Whether a label of the index whose top bit is set cannot be one of the labels: one of the two
  // dtypes reads it as negative, and the other as huge.
  u64 signs_differ;
};

// The median of each slot is in `memory.elements`.
extern "C" __global__ void __launch_bounds__(kThreads)
    write_regions(const Memory memory, const __grid_constant__ Job job, const Results results) {
  const Index& index = job.index;
  const u32 i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= index.count) return;
  const u64 label = index.labels ? index.labels[i] : index.first + i;
  const bool may_be_present = !(results.signs_differ && label >> 63);
  const u32 slot = Slots(index).of(label);

#pragma unroll
  for (int side = 0; side < kSides; ++side) {
    Bits value = 0;
    bool is_present = may_be_present;
    if constexpr (kGoal == Goal::kMedians) {
      if (may_be_present) value = memory.elements[slot];
    } else if constexpr (kGoal == Goal::kPositions) {
      const Position entry = may_be_present ? memory.numbers[slot * kSides + side] : 0;
      is_present = entry;
      if (entry) value = canonical(Dtype(), memory.elements[~entry]);
      results.positions[side * index.count + i] = entry ? ~entry : 0;
    } else {
      const Key entry = memory.keys[slot * kSides + side];
      is_present = may_be_present && (entry || memory.is_present[slot]);
      if (is_present) value = Order::decode(Bits(~entry), job.flip_of(side));
    }
    results.values[side][i] = value;
    if (results.is_present) results.is_present[i] = is_present;
  }
}

}  // namespace cupyprims::detail
