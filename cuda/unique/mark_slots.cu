// Marks and counts the slots of table.cuh whose values occur. The keys are the slots' counts.
//
// Parameters: those of job.cuh.
#include "unique/job.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads) mark_slots(const Marks<u32> marks) {
  u32 counts[kLanes], own = 0;
#pragma unroll
  for (u32 step = 0; step < kLanes; ++step) {
    const u64 slot = marks.position_in(step);
    counts[step] = slot < marks.length ? marks.keys[slot] : 0;
  }
#pragma unroll
  for (u32 step = 0; step < kLanes; ++step) {
    const u32 word = __ballot_sync(kAllLanes, counts[step] != 0);
    if (lane_id() == step) own = word;
  }
  store_marks(marks, own);
}

}  // namespace cupyprims::detail
