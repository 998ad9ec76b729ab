// Merges `kWays` sorted runs into one. A record has a lane for each, so the searches overlap.
//
// Parameters: those of job.cuh; kThreads and kWays.
#include "common/collectives.cuh"
#include "sort/lexsort/job.cuh"

namespace cupyprims::detail {

struct Runs {
  const Record* records;
  u64 length;  // of each; a power of two
};

extern "C" __global__ void __launch_bounds__(kThreads)
    merge_runs(const __grid_constant__ Keys keys, const Target target, const Runs runs) {
  const u32 size = u32(keys.length), run = u32(runs.length), way = threadIdx.x % kWays;
  const u32 number = (blockIdx.x * kThreads + threadIdx.x) / kWays,
            place = lesser(number, size - 1);
  const Record own = runs.records[place];

  const u32 start = place & -(run * kWays), first = start + way * run;
  const u32 before = place - first < run
                         ? place - first
                         : keys.count_before(own, runs.records, first, lesser(first + run, size));
  const u32 before_in_all = warp_inclusive_sum<u32, kWays>(before, way);
  if (way == kWays - 1 && number < size) target.write(start + before_in_all, own);
}

}  // namespace cupyprims::detail
