// Moves a block's region of the input to shared memory as keys, and its results to the output.
//
// The block works out each row's offset once, in a table, and a thread keeps to a few columns. So
// borders and strides cost an element nothing, and tiles at an edge take the same path as the rest.
//
// Parameters: those of columns.cuh and walk.cuh.
#pragma once

#include "filter/columns.cuh"
#include "filter/walk.cuh"

namespace cupyprims::detail {

class Tile {
  static constexpr int kMostLoads = 128 / sizeof(Widened<Column::Loaded>) / kKeysPerWord;

  template <class Shape>
  using WalkOver =
      Walk<RowAxes::count(Shape()), ceil_div(ColumnAxes::count(Shape()), kColumnWidth), kMostLoads>;
  using Loads = WalkOver<RegionShape>;
  using Stores = WalkOver<decltype(kTile)>;

 public:
  struct Storage {
    Offset input_rows[Loads::kRowsCovered], output_rows[Stores::kRowsCovered];
  };

  __device__ __forceinline__ Tile(const Memory& memory, const Job& job, Storage& storage)
      : memory_(memory), storage_(storage), corner_(Corner::of_tile(job, blockIdx.x)) {
    for (u32 row = threadIdx.x; row < Stores::kRowsCovered; row += kThreads) {
      storage.output_rows[row] = corner_.output_offset<RowAxes>(row);
    }
  }

  // Calls `put(slot, keys)` for each slot of the region of one piece, always in the same thread.
  // The whole block calls it. It starts with a barrier, and another must come before the next call.
  template <class Put>
  __device__ __forceinline__ void load(Put put, u32 piece = 0) const {
    const Corner region = corner_.of_region(piece);
    for (u32 row = threadIdx.x; row < Loads::kRowsCovered; row += kThreads) {
      storage_.input_rows[row] = region.input_offset<RowAxes>(row);
    }
    __syncthreads();
    if (!Loads::takes_part()) return;
#pragma unroll(Loads::kAcross > 2 * Loads::kBatchAcross ? 1 : 2)
    for (int across = 0; across < Loads::kAcross; across += Loads::kBatchAcross) {
      load_columns(region, across, put);
    }
  }

  // Writes the tile from keys in shared memory, which lie at these strides.
  template <class Strides>
  __device__ __forceinline__ void store(const Word* results, Strides strides) const {
    if (!Stores::takes_part()) return;
#pragma unroll 4
    for (int across = 0; across < Stores::kAcross; ++across) {
      if (!Stores::has_column(across)) break;
      const u32 column = Stores::column(across) * kColumnWidth;
      const Word* const top = results + ColumnAxes::offset(column, kTile, strides);
      Offset columns[kKeysPerWord];
#pragma unroll
      for (int half = 0; half < kKeysPerWord; ++half) {
        columns[half] = corner_.of_half(half).output_offset<ColumnAxes>(column);
      }
#pragma unroll
      for (int down = 0; down < Stores::kDown; ++down) {
        if (!Stores::has_row(down)) break;
        const Offset row = kRowAxes ? storage_.output_rows[Stores::row(down)] : Offset{};
        const Word* const first = top + RowAxes::offset(Stores::row(down), kTile, strides);
        const auto keys = *reinterpret_cast<const Vector<kColumnWidth>*>(first);
#pragma unroll
        for (int half = 0; half < kKeysPerWord; ++half) {
          write_at(memory_, row, columns[half], Column::decode(keys.words, half));
        }
      }
    }
  }

 private:
  // Loads need no guard, because the borders give an element to any coordinate.
  template <class Put>
  __device__ __forceinline__ void load_columns(const Corner& region, int across, Put put) const {
    constexpr int kCount = Loads::kBatchAcross * kKeysPerWord;
    Column columns[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const u32 column = Loads::column(across + i / kKeysPerWord) * kColumnWidth;
      columns[i] = Column::of(region.of_half(i % kKeysPerWord), column);
    }
#pragma unroll
    for (int top = 0; top < Loads::kDown; top += Loads::kBatchDown) {
      const int end = lesser(top + Loads::kBatchDown, +Loads::kDown);
      Column::Loaded loaded[Loads::kBatchDown][kCount];
#pragma unroll
      for (int down = top; down < end; ++down) {
        const Offset row = kRowAxes ? storage_.input_rows[Loads::row(down)] : Offset{};
#pragma unroll
        for (int i = 0; i < kCount; ++i) loaded[down - top][i] = columns[i].read(memory_, row);
      }
#pragma unroll
      for (int down = top; down < end; ++down) {
        const u32 row_slot = kRowAxes ? Loads::row(down) * kPitches(kRowAxes - 1) : 0;
        const auto keys = [&](int i) { return columns[i].encode(loaded[down - top][i]); };
#pragma unroll
        for (int i = 0; i < Loads::kBatchAcross; ++i) {
          if (!(Loads::has_row(down) && Loads::has_column(across + i))) continue;
          const auto low = keys(i * kKeysPerWord), high = keys((i + 1) * kKeysPerWord - 1);
          const u32 slot = row_slot + Loads::column(across + i) * kColumnWidth;
#pragma unroll
          for (int j = 0; j < kColumnWidth; ++j) put(slot + j, Column::join(low, high, j));
        }
      }
    }
  }

  const Memory& memory_;
  Storage& storage_;
  const Corner corner_;
};

}  // namespace cupyprims::detail
