// Sorts rows or segments that fit in a block, by the radix sort of the "block_radix_sort" header.
//
// On an outer axis a block takes several adjacent rows, a group of warps for each, so that it reads
// and writes whole sectors.
//
// Parameters: those of on_chip.cuh; kGroups, kGroupThreads, kItems (for each thread),
// kLeastLength (no row is shorter), kTakesSegments, kBlocksPerSm and kSharedBytes.
#include "block/tile_sort.cuh"
#include "sort/on_chip.cuh"

namespace cupyprims::detail {

constexpr int kDigitBits = 8;

struct Shape {
  static constexpr int kThreads = kGroups * kGroupThreads;
  static constexpr int kRows = kGroups;
  static constexpr int kLength = kGroupThreads * kItems;
  static constexpr int kLeastLength = detail::kLeastLength;

  // A warp that walks across the rows takes a few positions of each. These land side by side.
  static constexpr int kRowPitch = kLength + kLanes / kGroups % kLanes;
  static constexpr int kSlots = kRows * kRowPitch;

  static __device__ __forceinline__ u32 slot(Cell cell) {
    return cell.row * kRowPitch + cell.position;
  }
};

using Ranks = TileRanks<kGroupThreads, kDigitBits>;
using Storage = TileStorage<Key, Ranks, false, false>;
using Sorter = TileSort<Key, kGroupThreads, kItems, kDigitBits, kTracksOrigins, Storage>;

struct Shared {
  Ranks::Storage ranks[kGroups];
  Staging<Shape> staging;
};

static_assert(sizeof(Shared) <= kSharedBytes);

__device__ __forceinline__ void sort_tile(const Memory& memory, const Job& job,
                                          const StagedRows<Shape>::OwnTile& tile) {
  extern __shared__ uint4 dynamic_shared[];
  auto& [ranks, staging] = *reinterpret_cast<Shared*>(dynamic_shared);
  const StagedRows<Shape> rows(memory, job, staging, tile);

  rows.read();
  __syncthreads();

  const u32 group = threadIdx.x % Shape::kThreads / kGroupThreads;
  const u32 first_slot = Shape::slot({group, 0});
  const Storage storage{ranks[group], staging.keys + first_slot, staging.origins + first_slot};
  Sorter(storage, {threadIdx.x % kGroupThreads}, rows.length())
      .sort([&](int, u32, u32 index) { return job.comparable(storage.keys[index]); }, job.begin_bit,
            job.end_bit);

  rows.write<Staged::kComparable>();
}

extern "C" __global__ void __launch_bounds__(Shape::kThreads, kBlocksPerSm)
    block_rows(const Memory memory, const Job job) {
  if constexpr (kTakesSegments) {
    job.listed.for_each_segment([&](u64, Span span) {
      auto up_to_end = job.rows;
      up_to_end.count = 1, up_to_end.length = span.start + span.length;
      sort_tile(memory, job, {up_to_end, 0, span.start});
      __syncthreads();
    });
  } else {
    sort_tile(memory, job, {job.rows, Count(blockIdx.x) * Shape::kRows});
  }
}

}  // namespace cupyprims::detail
