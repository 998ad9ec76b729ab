// What the kernels that read the labels, or write the results, are given.
//
// Parameters: Dtype; Label (an integer type) and kLabelsAreBools; Position (holds the size); kGoal;
// kSides (1 for one extreme, 2 for both).
#pragma once

#include "block/ranking.cuh"
#include "label/slots.cuh"

namespace cupyprims::detail {

enum class Goal {
  kValues,     // the extremes alone
  kTiedKeys,   // the same with zeros and NaNs merged, before their positions
  kPositions,  // where those keys first occur
  kMedians,    // for which regions are counted and grouped
};

}  // namespace cupyprims::detail

#include "parameters"

namespace cupyprims::detail {

using Order = Ranking<Dtype, Nans::kFirst, kGoal != Goal::kValues>;
using Bits = Order::Bits;
using Key = Widened<Bits>;
using Flip = Order::Flip;

// The tables start at zero, and have an entry for each slot and side. They keep the complement of
// the least key or position, so that zero loses. Where the winner's complement is itself zero,
// `is_present` shows that the region exists.
struct Memory {
  const Bits* elements;  // contiguous, and aligned for packs, as the labels are
  const Label* labels;
  Key* keys;
  u8* is_present;
  Position* numbers;  // positions, or the sizes of the regions

  // For medians. Region i starts at offset i + 1 before it is grouped, and ends there afterwards.
  u64* offsets;
  Bits* grouped;
};

struct Job {
  Index index;
  u64 size;
  i64 flip;  // of the first side; the second looks the opposite way

  __device__ __forceinline__ Flip flip_of(int side) const { return Flip(side ? ~flip : flip); }
};

__device__ __forceinline__ Label number_in(Label label) {
  return kLabelsAreBools ? label != 0 : label;
}

}  // namespace cupyprims::detail
