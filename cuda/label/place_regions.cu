// Turns the sizes of the regions into their starts among the grouped elements.
//
// The blocks are few, and each adds up the sizes before its own share. So none waits for another.
//
// Parameters: Position, kThreads and kItems.
#include "common/group.cuh"

#include "parameters"

namespace cupyprims::detail {

struct Job {
  const Position* sizes;
  u64* offsets;  // as in job.cuh
  u64 count;
  u64 share;  // a multiple of a tile
};

extern "C" __global__ void __launch_bounds__(kThreads) place_regions(const Job job) {
  __shared__ Position warp_sums[kThreads / kLanes];
  const Group<kThreads> block{threadIdx.x};
  const u64 begin = blockIdx.x * job.share, end = lesser(begin + job.share, job.count);
  Position earlier = 0;
#pragma unroll 8
  for (u64 i = threadIdx.x; i < begin; i += kThreads) earlier += job.sizes[i];
  earlier = block.exclusive_sum(earlier, warp_sums).total;

  for (u64 tile = begin; tile < end; tile += kThreads * kItems) {
    const u64 first = tile + threadIdx.x * kItems;
    Position sizes[kItems], own = 0;
#pragma unroll
    for (int i = 0; i < kItems; ++i) own += sizes[i] = first + i < end ? job.sizes[first + i] : 0;
    __syncthreads();
    const auto [before, total] = block.exclusive_sum(own, warp_sums);
    Position start = earlier + before;
#pragma unroll
    for (int i = 0; i < kItems; start += sizes[i++]) {
      if (first + i < end) job.offsets[first + i + 1] = start;
    }
    earlier += total;
  }
}

}  // namespace cupyprims::detail
