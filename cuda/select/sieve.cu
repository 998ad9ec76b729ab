// The one pass over a long row: counts each side of the bracket, and keeps what is inside.
//
// What lies outside goes straight to the results, and stays there if the bracket proves right. So
// a partition takes one read and one write.
//
// Parameters: those of job.cuh; kThreads, kItems and kBlocksPerSm.
#include "select/picks.cuh"
#include "select/split_words.cuh"
#include "select/task.cuh"

namespace cupyprims::detail {

constexpr bool kTakesWords = kKeysInWord > 1 && !kIsPartition;

__device__ __forceinline__ void sieve_tile(const Task& task, const Job& job, u32 tile) {
  const Row& row = task.row;
  auto entries = source_of<kThreads, kItems>(
      row.keys, row.length, [&](Key bits, u64 position) { return row.entry_at(bits, position); });
  constexpr u64 kTile = kTakesWords ? WordStripe::kTile : kThreads * kItems;
  u64 start = tile * kTile;
  if (kTakesSegments && start >= row.length) return;

  Progress& progress = task.progress;
  const Position rank = pick_among(job.picks[task.pick], row.length).rank;
  const auto keep = [&](Position slot, Entry entry) {
    if (slot < Position(task.capacity))
      task.candidates[slot] = StoredCandidate(candidate_of(entry));
  };
  if constexpr (!kTakesWords) {
    split(row, entries, start, progress.bracket, rank, progress.sieved, {}, keep);
  } else {
    // Tiles move back to start on a word, which cuts the first short and lengthens the last.
    const u32 lead = reinterpret_cast<u64>(row.keys) % 4 / sizeof(Key);
    if (start + kTile < row.length) entries.count = start + kTile - lead;
    if (tile > 0) start -= lead;
    const bool is_whole = entries.count - start == kTile && (tile > 0 || lead == 0);
    if (is_whole && split_words(row, entries, start, progress.bracket, rank, progress.sieved, keep))
      return;
#pragma unroll 1
    for (; start < entries.count; start += entries.kTile) {
      split(row, entries, start, progress.bracket, rank, progress.sieved, {}, keep);
    }
  }
}

// The blocks that sieve one tile for different picks are neighbours, so all but the first find it
// in the L2 cache.
extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    sieve(const Memory memory, const __grid_constant__ Job job, const Sizes sizes) {
  if constexpr (kTakesSegments) {
    const Survey& survey = *job.listed.survey;
    const u32 tiles = u32(sizes.tiles.value);
    for_each_with_pick(job, survey.parts() * tiles, [&](u32 part_tile, u32 pick) {
      const auto [number, tile] = sizes.tiles.divide(part_tile);
      const Part part = survey.tables.parts[number];
      sieve_tile(Task::of(memory, job, sizes, part, pick), job, part.number * tiles + tile);
    });
  } else {
    const auto [row_tile, pick] = without_pick(job, blockIdx.x);
    const auto [row, tile] = sizes.tiles.divide(row_tile);
    sieve_tile(Task::of(memory, job, sizes, row, pick), job, tile);
  }
}

}  // namespace cupyprims::detail
