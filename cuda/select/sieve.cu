// The one pass over a long row: counts each side of the bracket, and keeps what is inside.
//
// What lies outside goes straight to the results, and stays there if the bracket proves right. So
// a partition takes one read and one write.
//
// Parameters: those of job.cuh; kThreads, kItems and kBlocksPerSm.
#include "select/task.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    sieve(const Memory memory, const __grid_constant__ Job job, const Sizes sizes) {
  // The blocks that sieve one tile for different picks are neighbours, so all but the first find it
  // in the L2 cache.
  const auto [row_tile, pick] = without_pick(job, blockIdx.x);
  const auto [row_number, tile] = sizes.tiles.divide(row_tile);
  const Task task = Task::of(memory, job, sizes, row_number, pick);
  const Row& row = task.row;

  const auto entries = source_of<kThreads, kItems>(
      row.keys, row.length, [&](Key bits, u64 position) { return row.entry_at(bits, position); });
  split(row, entries, tile * entries.kTile, task.progress.bracket, job.picks[pick].rank,
        task.progress.sieved, {}, [&](Position slot, Entry entry) {
          if (slot < Position(sizes.capacity)) task.candidates[slot] = candidate_of(entry);
        });
}

}  // namespace cupyprims::detail
