// Computes each statistic from one or two elements that the host has located: a thread for each.
//
// Parameters: those of job.cuh; kThreads.
#include "select/statistics.cuh"

namespace cupyprims::detail {

// The pick's rank counts through all of the elements.
struct Located {
  Pick pick;
  u64 next;
};

struct Memory {
  const Key* elements;
  const Located* located;
  Result* results;
  u64 count;
};

extern "C" __global__ void __launch_bounds__(kThreads) interpolate(const Memory memory) {
  const u64 i = u64(blockIdx.x) * kThreads + threadIdx.x;
  if (i >= memory.count) return;
  const auto [pick, next] = memory.located[i];
  memory.results[i] = statistic(pick, memory.elements[pick.rank], memory.elements[next]);
}

}  // namespace cupyprims::detail
