// The runs of equal keys in a tile of sorted rows, which give each element its rank.
//
// The tile's cells are numbered row after row, and a warp takes a stretch of them, 32 at a time.
#pragma once

#include "block/tile.cuh"
#include "common/group.cuh"
#include "common/rank_rule.cuh"

namespace cupyprims::detail {

// This may be the memory that held the keys.
template <class Shape>
struct RankTables {
  u16 codes[Shape::kSlots];       // in the order of the input
  u16 starts[Shape::kSlots + 1];  // each run's first cell; for dense ranks, each row's first run
};

// The whole block calls each function.
template <class Shape>
class TileRuns {
  static constexpr u32 kCells = Shape::kRows * Shape::kLength, kSteps = kCells / Shape::kThreads;
  static_assert(kSteps <= 32 && kCells <= 1 << 15, "a word has a bit for each, and a code 16 bits");

 public:
  // No thread reads a key after this.
  template <class KeyAt, class IsNan>
  __device__ __forceinline__ TileRuns(const RankRule& rule, u32 length, KeyAt key_at, IsNan is_nan)
      : rule_(rule), length_(length) {
#pragma unroll 4
    for (u32 step = 0; step < kSteps; ++step) {
      const auto [row, position] = cell_in(step);
      bool is_head = position == 0 || position == length;  // the filler is a run of its own
      if (position < length) {
        const auto key = key_at({row, position});
        is_head = is_head || key != key_at({row, position - 1});
        nans_ |= u32(is_nan(rule.propagates_nans ? key_at({row, length - 1}) : key)) << step;
      }
      heads_ |= u32(is_head) << step;
    }
    __shared__ u32 warp_sums[Shape::kThreads / kLanes];
    const auto [before, total] = self().exclusive_sum(u32(__popc(heads_)), warp_sums);
    first_run_ = value_of_lane(before, 0), runs_ = total;
  }

  template <class SlotOfOrigin>
  __device__ __forceinline__ void write_codes(RankTables<Shape>& tables,
                                              SlotOfOrigin slot_of_origin) const {
    const bool has_ends = rule_.needs_ends_of_runs();
    if (has_ends && threadIdx.x == 0) tables.starts[runs_] = kCells;
    for_each_cell([&](u32 step, Cell cell, u32 run) {
      if (has_ends && heads_ >> step & 1) tables.starts[run] = number_in(step);
      if (!has_ends && cell.position == 0) tables.starts[cell.row] = run;
    });
    __syncthreads();

    for_each_cell([&](u32 step, Cell cell, u32 run) {
      if (cell.position >= length_) return;
      const u32 row_start = cell.row * Shape::kLength;
      const u32 start = tables.starts[has_ends ? run : cell.row];
      const u32 last = has_ends ? tables.starts[run + 1] - 1 : 0;
      const u32 code =
          rule_.code_for(cell.position, start - row_start, last - row_start, run - start);
      tables.codes[slot_of_origin(cell)] = nans_ >> step & 1 ? kAllOnes<u16> : code;
    });
    __syncthreads();
  }

 private:
  static __device__ __forceinline__ Group<Shape::kThreads> self() { return {threadIdx.x}; }

  static __device__ __forceinline__ u32 number_in(u32 step) {
    return (warp_id() * kSteps + step) * kLanes + lane_id();
  }

  static __device__ __forceinline__ Cell cell_in(u32 step) {
    const u32 number = number_in(step);
    return {Shape::kRows > 1 ? number / Shape::kLength : 0,
            Shape::kRows > 1 ? number % Shape::kLength : number};
  }

  // Calls `visit(step, cell, the number of its run in the tile)`.
  template <class Visit>
  __device__ __forceinline__ void for_each_cell(Visit visit) const {
    u32 next_run = first_run_;
#pragma unroll 4
    for (u32 step = 0; step < kSteps; ++step) {
      const u32 heads = __ballot_sync(kAllLanes, heads_ >> step & 1);
      visit(step, cell_in(step), next_run + __popc(heads << (kLanes - 1 - lane_id())) - 1);
      next_run += __popc(heads);
    }
  }

  const RankRule& rule_;
  const u32 length_;
  u32 heads_ = 0, nans_ = 0;  // a bit for each step
  u32 first_run_, runs_;
};

}  // namespace cupyprims::detail
