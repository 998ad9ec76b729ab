// Sorts short rows with a network in registers: a thread for each row, or a few lanes of a warp.
//
// A network does the same work whatever the keys are. It is not stable, so where that shows, each
// key carries its origin as its least significant bits.
//
// Parameters: those of on_chip.cuh and of NetworkShape; kBlocksPerSm and kSharedBytes.
#include "block/network_shape.cuh"
#include "block/networks.cuh"
#include "block/numbered_key.cuh"
#include "sort/on_chip.cuh"

namespace cupyprims::detail {

using Shape = NetworkShape<kThreads, kTeam, kItems, kRounds,
                           kKeyWalk == Walk::kAcross || kResultWalk == Walk::kAcross>;

static_assert(sizeof(Staging<Shape>) <= kSharedBytes);

__device__ __forceinline__ void sort_row(const Job& job, Staging<Shape>& staging, u32 row) {
  const u32 start = threadIdx.x % kTeam * kItems;
  const u32 first_slot = Shape::slot({row, start});
  Key* const keys = staging.keys + first_slot;
  if constexpr (kTracksOrigins) {
    decltype(numbered(Key(), 0)) items[kItems];
#pragma unroll
    for (int i = 0; i < kItems; ++i) items[i] = numbered(job.comparable(keys[i]), start + i);
    sort_across_lanes(items, kTeam);
#pragma unroll
    for (int i = 0; i < kItems; ++i) staging.origins[first_slot + i] = u16(items[i]);
  } else {
    Widened<Key> items[kItems];
#pragma unroll
    for (int i = 0; i < kItems; ++i) items[i] = job.comparable(keys[i]);
    sort_across_lanes(items, kTeam);
#pragma unroll
    for (int i = 0; i < kItems; ++i) keys[i] = job.bits_of(Key(items[i]));
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    short_rows(const Memory memory, const Job job) {
  extern __shared__ uint4 dynamic_shared[];
  auto& staging = *reinterpret_cast<Staging<Shape>*>(dynamic_shared);
  const StagedRows<Shape> rows(memory, job, staging, {job.rows, Count(blockIdx.x) * Shape::kRows});

  rows.read();
  __syncthreads();
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    sort_row(job, staging, (round * kThreads + threadIdx.x) / kTeam);
  }
  __syncthreads();
  rows.write<Staged::kBits>();
}

}  // namespace cupyprims::detail
