// Gives each key of sorted rows its rank, from the marked heads. `unique`'s inverse is one too.
//
// In a small array a rank goes straight to its origin. Otherwise its code is left in sorted order,
// for place_ranks.cu.
//
// Parameters: those of job.cuh; Dtype; Index (holds twice the length).
#include "common/complex_keys.cuh"
#include "common/rank_rule.cuh"
#include "unique/job.cuh"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;

struct Job {
  Index* codes;  // null to write the ranks
  const Index* origins;
  u64* ranks;
  RankRule rule;
};

// Returns the tile that has a run's head, which is usually the guess.
__device__ __forceinline__ u32 tile_of(const u64* starts, u64 run, u32 guess, u32 first, u32 end) {
  if (starts[guess] <= run && run < starts[guess + 1]) return guess;
  while (end - first > 1) {
    const u32 middle = first + (end - first) / 2;
    (starts[middle] <= run ? first : end) = middle;
  }
  return first;
}

// Where the runs that meet a tile start. Number 0 is the one that comes in from before the tile,
// and the last is the one after all those.
struct RunStarts {
  Index outside[2];
  u16 inside[kTile + 1];

  __device__ __forceinline__ void find_outside(const Marks<Key>& marks) {
    const u32 tile = blockIdx.x, first = tile - marks.tile_in_row(),
              end = first + marks.tiles.value;
    if (threadIdx.x == 0 && tile > first) {
      const u32 found = tile_of(marks.starts, marks.starts[tile] - 1, tile - 1, first, tile);
      outside[0] = Index(found - first) * kTile + marks.ends[found].greatest;
    }
    if (const u64 next = marks.starts[tile + 1]; threadIdx.x == kThreads - 1) {
      outside[1] = Index(marks.length);
      if (next < marks.starts[end]) {
        const u32 found = tile_of(marks.starts, next, tile + 1, tile + 1, end);
        outside[1] = Index(found - first) * kTile + marks.ends[found].least;
      }
    }
  }

  __device__ __forceinline__ void find_inside(const Heads& heads) {
    heads.for_each_step([&](u32 step, bool is_head, u32 through) {
      if (is_head) inside[through] = position_in_tile(step);
    });
    __syncthreads();
  }

  __device__ __forceinline__ Index of(u32 number, Index tile_start, const Heads& heads) const {
    return number - 1 < heads.total ? tile_start + inside[number] : outside[number > 0];
  }
};

extern "C" __global__ void __launch_bounds__(kThreads)
    code_ranks(const Marks<Key> marks, const Job job) {
  __shared__ RunStarts starts;
  const u64 row_start = marks.row_start();
  const Index tile_start = Index(marks.tile_in_row()) * kTile, length = Index(marks.length);
  const u32 word = marks.own_word();

  // Any NaNs are the row's last run.
  const u64* const of_row = marks.starts + blockIdx.x - marks.tile_in_row();
  const Index runs_before = Index(marks.starts[blockIdx.x] - of_row[0]);
  Index runs_of_numbers = Index(of_row[marks.tiles.value] - of_row[0]);
  if (job.rule.are_floats && Map::is_nan(Map::encode(marks.keys[row_start + length - 1], 0))) {
    runs_of_numbers = job.rule.propagates_nans ? 0 : runs_of_numbers - 1;
  }

  const bool has_ends = job.rule.needs_ends_of_runs();
  if (has_ends) starts.find_outside(marks);
  const Heads heads = Heads::counted(word);
  if (has_ends) starts.find_inside(heads);

  const auto for_each_code = [&](auto write) {
    heads.for_each_step([&](u32 step, bool, u32 through) {
      const Index position = tile_start + position_in_tile(step), run = runs_before + through - 1;
      if (position >= length) return;
      const Index first = has_ends ? starts.of(through, tile_start, heads) : 0;
      const Index last = has_ends ? starts.of(through + 1, tile_start, heads) - 1 : 0;
      const Index code = job.rule.code_for(position, first, last, run);
      write(row_start + position, run < runs_of_numbers ? code : kAllOnes<Index>);
    });
  };
  if (job.codes) return for_each_code([&](u64 number, Index code) { job.codes[number] = code; });
  for_each_code([&](u64 number, Index code) {
    job.ranks[row_start + __ldg(job.origins + number)] = job.rule.bits_of(code);
  });
}

}  // namespace cupyprims::detail
