// Makes the records, and sorts each block's share of them in shared memory: a thread for each.
//
// Parameters: those of job.cuh; kMostThreads.
#include "sort/lexsort/job.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kMostThreads)
    first_runs(const __grid_constant__ Keys keys, const Target target) {
  __shared__ Record buffers[2][kMostThreads];
  const u32 start = blockIdx.x * blockDim.x, size = lesser(u32(keys.length) - start, blockDim.x);
  const bool exists = threadIdx.x < size;
  const Record own = keys.record_of(start + (exists ? threadIdx.x : 0));

  u32 place = threadIdx.x;
  for (u32 run = 1, side = 0; run < size; run *= 2, side ^= 1) {
    buffers[side][place] = own;
    __syncthreads();
    const u32 other = (place & -run) ^ run;
    if (!exists) continue;
    place =
        (place & ~run) + keys.count_before(own, buffers[side], other, lesser(other + run, size));
  }
  if (exists) target.write(start + place, own);
}

}  // namespace cupyprims::detail
