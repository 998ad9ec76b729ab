// Writes the zeros and the NaNs over their runs in the results, in the order of the input.
//
// It reads only the tiles that hold some, and only if they differ. A sort in place launches it
// twice: before the keys move, to save the ties, and at the end, to put them back.
//
// Parameters: those of job.cuh; kThreads and kItems, which make the tile of count_buckets.cu.
#include "common/group.cuh"
#include "sort/buckets/ties.cuh"

namespace cupyprims::detail {

constexpr u32 kTileSize = kThreads * kItems;

struct TiesJob {
  Divisor<u32> blocks_in_row;
  u64 tiles_in_block;
  u64 saves, restores;
};

// Finds the start of a run. Other blocks may be writing ties meanwhile, but only over their equals.
__device__ __forceinline__ Key* run_of(Key tie, Key* results, const BucketJob& job) {
  return results + count_leading(u32(job.length), [&](u32 i) {
           return Map::merge_ties(job.key_of(load_relaxed(results + i))) < tie;
         });
}

// Copies one kind of ties from a tile, in order. The whole block calls it.
__device__ __forceinline__ void copy_ties(const Key* keys, u32 size, u32 kind, Key* target,
                                          u32 (&warp_sums)[kThreads / kLanes]) {
  const Group<kThreads> self{threadIdx.x};
  const u32 first = warp_id() * kLanes * kItems + lane_id();
  Key bits[kItems] = {};
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    if (first + i * kLanes < size) bits[i] = keys[first + i * kLanes];
  }
  u32 wanted = 0;
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    wanted |= u32(first + i * kLanes < size && (kind ? is_nan(bits[i]) : is_zero(bits[i]))) << i;
  }
  self.compact<kItems>(warp_sums, wanted, [&](int i, u32 slot) { target[slot] = bits[i]; });
}

extern "C" __global__ void __launch_bounds__(kThreads)
    ties(const BucketMemory memory, const BucketJob job, const TiesJob own) {
  __shared__ u32 warp_sums[kThreads / kLanes];
  if (memory.control->strategy != Strategy::kBuckets) return;
  const auto [row, part] = own.blocks_in_row.divide(blockIdx.x);
  const RowTables tables(memory, job, row);
  const Key* keys = static_cast<const Key*>(memory.input.keys) + row * job.length;
  Key* results = static_cast<Key*>(memory.output.keys) + row * job.length;
  const u32 tiles = u32((job.length - 1) / kTileSize + 1);
  const u32 first_tile = lesser(part * u32(own.tiles_in_block), tiles);
  const u32 end_tile = lesser(first_tile + u32(own.tiles_in_block), tiles);

  for (u32 kind = 0; kind < 2; ++kind) {
    if (!tables.state().ties[kind].differ()) continue;
    const auto ties_in = [&](u32 tile) { return ties_of_kind(tables.ties_in_tiles()[tile], kind); };
    const auto ties_between = [&](u32 first, u32 end) {
      u32 sum = 0;
      for (u32 tile = first + threadIdx.x; tile < end; tile += kThreads) sum += ties_in(tile);
      __syncthreads();
      return Group<kThreads>{threadIdx.x}.exclusive_sum(sum, warp_sums).total;
    };
    const u32 count = ties_between(first_tile, end_tile);
    if (count == 0) continue;
    const u32 before = ties_between(0, first_tile);

    Key* saved = saved_ties(memory, job, row, kind) + before;
    const Key tie = kind ? kAllOnes<Key> : Map::kSecondZero;
    Key* target = own.saves ? saved : run_of(tie, results, job) + before;
    if (own.restores) {
      for (u32 i = threadIdx.x; i < count; i += kThreads) target[i] = saved[i];
      continue;
    }
    for (u32 tile = first_tile; tile < end_tile; target += ties_in(tile++)) {
      const u32 start = tile * kTileSize, size = lesser(u32(job.length) - start, kTileSize);
      if (ties_in(tile)) copy_ties(keys + start, size, kind, target, warp_sums);
    }
  }
}

}  // namespace cupyprims::detail
