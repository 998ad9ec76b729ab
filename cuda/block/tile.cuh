// Tiles of strided rows, and their way between global and shared memory.
//
// A row is what gets sorted, whichever axis it lies on. A block's threads step through a tile
// either along its rows or across them, as the planner finds that each array lies in memory. Either
// way a warp touches neighbouring addresses, and shared memory does any transposing.
#pragma once

#include "common/axes.cuh"

namespace cupyprims::detail {

enum class Walk {
  kAlong,
  kContiguous,  // along rows that have no gaps
  kAcross,
};

// The same rows in `kArrays` arrays.
template <class Count, int kRank, int kArrays>
struct Rows {
  u64 count, length;
  i64 steps[kArrays];                  // the bytes from one element of a row to the next
  Axes<Count, kRank, kArrays> starts;  // of the rows, by their numbers
};

// Where an element lies in a tile.
struct Cell {
  u32 row, position;
};

// A block's threads cover a rectangle of the tile, the patch, which moves step by step. Each thread
// keeps its cell within the patch, so its addresses are one base plus constants.
template <class Shape, Walk kWalk>
struct Patch {
  static constexpr u32 kThreads = Shape::kThreads;
  static constexpr bool kIsAcross = kWalk == Walk::kAcross;
  static constexpr u32 kRun = lesser<u32>(kIsAcross ? Shape::kRows : Shape::kLength, kThreads);
  static constexpr u32 kRows = kIsAcross ? kRun : kThreads / kRun;
  static constexpr u32 kLength = kThreads / kRows;

  static constexpr int kRowSteps = Shape::kRows / kRows, kPositionSteps = Shape::kLength / kLength;
  static_assert(kRowSteps * kPositionSteps * kThreads == Shape::kRows * Shape::kLength,
                "the threads are a multiple or a divisor of the side that they walk");

  static __device__ __forceinline__ Cell cell(int row_step, int position_step) {
    const u32 thread = threadIdx.x % kThreads;  // tells the compiler its range
    const u32 run = thread / kRun, within = thread % kRun;
    return {(kIsAcross ? within : run) + row_step * kRows,
            (kIsAcross ? run : within) + position_step * kLength};
  }
};

// `Shape` gives the tile's kRows and kLength, the block's kThreads, and `slot(cell)`, which is
// where an element lies in shared memory. No row is shorter than its kLeastLength.
template <class Shape, class Count, int kRank, int kArrays>
class Tile {
 public:
  __device__ __forceinline__ Tile(const Rows<Count, kRank, kArrays>& rows, Count first_row,
                                  u64 first_position = 0)
      : rows_(rows),
        first_row_(first_row),
        first_position_(first_position),
        end_{u32(lesser<u64>(rows.count - first_row, Shape::kRows)),
             u32(lesser<u64>(rows.length - first_position, Shape::kLength))} {}

  __device__ __forceinline__ u32 length() const { return end_.position; }

  // Copies an array's elements to shared memory, and `filler` to the cells that have none.
  template <Walk kWalk, class T>
  __device__ __forceinline__ void load(const u8* array, int map, T* staged, T filler = {}) const {
    using Steps = Patch<Shape, kWalk>;
    if (end_.row < Shape::kRows) {
      return for_each_cell<kWalk>([&](Cell cell) {
        staged[Shape::slot(cell)] = holds(cell) ? element<const T>(array, map, cell) : filler;
      });
    }

    // All loads are in flight before the first is needed.
    constexpr int kSteps = Steps::kRowSteps * Steps::kPositionSteps;
    Widened<T> elements[kSteps];
#pragma unroll
    for (auto& element : elements) element = filler;
    for_each_element<kWalk, const T>(array, map,
                                     [&](int i, Cell, const T& source) { elements[i] = source; });
#pragma unroll
    for (int i = 0; i < kSteps; ++i) {
      staged[Shape::slot(Steps::cell(i % Steps::kRowSteps, i / Steps::kRowSteps))] = T(elements[i]);
    }
  }

  // Writes `result(cell)` to an array.
  template <Walk kWalk, class Result>
  __device__ __forceinline__ void store(u8* array, int map, Result result) const {
    using T = decltype(result(Cell{}));
    if (end_.row < Shape::kRows) {
      return for_each_cell<kWalk>([&](Cell cell) {
        if (holds(cell)) element<T>(array, map, cell) = result(cell);
      });
    }
    for_each_element<kWalk, T>(array, map,
                               [&](int, Cell cell, T& target) { target = result(cell); });
  }

 private:
  __device__ __forceinline__ bool holds(Cell cell) const {
    return cell.row < end_.row && cell.position < end_.position;
  }

  template <class T, class Byte>
  __device__ __forceinline__ T& element(Byte* array, int map, Cell cell) const {
    return *reinterpret_cast<T*>(array + rows_.starts.offset(first_row_ + cell.row, map) +
                                 i64(first_position_ + cell.position) * rows_.steps[map]);
  }

  // This compact but slow loop serves the last rows, which do not fill a tile.
  template <Walk kWalk, class Visit>
  __device__ __forceinline__ void for_each_cell(Visit visit) const {
    using Steps = Patch<Shape, kWalk>;
#pragma unroll 4
    for (int i = 0; i < Steps::kRowSteps * Steps::kPositionSteps; ++i) {
      visit(Steps::cell(i % Steps::kRowSteps, i / Steps::kRowSteps));
    }
  }

  // Calls `visit(step, cell, element)`, for a tile that has all its rows.
  template <Walk kWalk, class T, class Byte, class Visit>
  __device__ __forceinline__ void for_each_element(Byte* array, int map, Visit visit) const {
    using Steps = Patch<Shape, kWalk>;
    const i64 step = kWalk == Walk::kContiguous ? sizeof(T) : rows_.steps[map];
    const Cell first = Steps::cell(0, 0);
    const i64 first_start = rows_.starts.offset(first_row_ + first.row, map);
    Byte* in_first_row = array + first_start + i64(first_position_ + first.position) * step;
    const int positions_left = end_.position - first.position;

#pragma unroll
    for (int p = 0; p < Steps::kPositionSteps; ++p, in_first_row += Steps::kLength * step) {
      const bool always_exists = (p + 1) * Steps::kLength <= Shape::kLeastLength;
      if (!always_exists && int(p * Steps::kLength) >= positions_left) continue;
      Byte* address = in_first_row;
#pragma unroll
      for (int r = 0; r < Steps::kRowSteps; ++r) {
        const Cell cell = Steps::cell(r, p);
        if (kRank > 1) {
          address = in_first_row + (rows_.starts.offset(first_row_ + cell.row, map) - first_start);
        }
        visit(p * Steps::kRowSteps + r, cell, *reinterpret_cast<T*>(address));
        address += Steps::kRows * rows_.starts.axes[0].strides[map];
      }
    }
  }

  const Rows<Count, kRank, kArrays>& rows_;
  const Count first_row_;
  const u64 first_position_;
  const Cell end_;
};

}  // namespace cupyprims::detail
