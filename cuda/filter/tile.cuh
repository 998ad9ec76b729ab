// Moves a block's region of the input to shared memory as keys, and its results to the output.
//
// The first axes number the rows of a tile, and the others its columns. An element's offset is that
// of its row plus that of its column. The block works out each row's once, in a table, and a thread
// keeps to a few columns. So borders and strides cost an element nothing, and the tiles at an edge
// take the same path as all others.
//
// Parameters: those of job.cuh; kThreads; kRowAxes; kAligned; kHasFill, if any border is constant.
#pragma once

#include "border/index.cuh"
#include "common/cast.cuh"
#include "common/ptx.cuh"
#include "filter/job.cuh"

namespace cupyprims::detail {

using RowAxes = AxisRange<0, kRowAxes>;
using ColumnAxes = AxisRange<kRowAxes, kRank>;

// How the block's threads cover so many rows and columns: as a rectangle, in steps down and across.
template <int kRows, int kColumns>
class Walk {
  static constexpr int kMostLoads = 128 / sizeof(Widened<Key>) / kKeysPerWord;  // in flight

  // Each column costs a thread an address, so a narrower rectangle must save a fifth of the steps.
  static __device__ constexpr int best_width() {
    const int fewest = ceil_div(kColumns, kThreads);
    int best = 0, least_steps = 0;
    for (int across = fewest; across < fewest + 3; ++across) {
      const int width = fewest > 4 ? kThreads : ceil_div(kColumns, across);
      const int steps = across * ceil_div(kRows, kThreads / width);
      if (!best || 5 * steps < 4 * least_steps) best = width, least_steps = steps;
    }
    return best;
  }

  static __device__ constexpr int even_share(int count, int most) {
    return ceil_div(count, ceil_div(count, most));
  }

  static constexpr int kWidth = best_width(), kHeight = lesser(kThreads / kWidth, kRows);

 public:
  static constexpr int kDown = ceil_div(kRows, kHeight), kAcross = ceil_div(kColumns, kWidth);
  static constexpr int kBatchAcross = even_share(kAcross, greater(kMostLoads / 2 / kDown, 3));
  static constexpr int kBatchDown = even_share(kDown, kMostLoads / kBatchAcross);
  static constexpr int kRowsCovered = kDown * kHeight;

  static __device__ __forceinline__ bool takes_part() { return threadIdx.x < kWidth * kHeight; }
  static __device__ __forceinline__ u32 row(int down) {
    return (kHeight > 1 ? threadIdx.x / kWidth : 0) + down * kHeight;
  }
  static __device__ __forceinline__ u32 column(int across) {
    return threadIdx.x % kWidth + across * kWidth;
  }
  static __device__ __forceinline__ bool has_row(int down) {
    return (down + 1) * kHeight <= kRows || row(down) < kRows;
  }
  static __device__ __forceinline__ bool has_column(int across) {
    return (across + 1) * kWidth <= kColumns || column(across) < kColumns;
  }
};

// An offset in bytes, or a mark for a place that has no element.
struct Offset {
  static constexpr i64 kNowhere = i64(1) << 62;

  i64 bytes;

  __device__ __forceinline__ bool exists() const { return top_word(bytes) != top_word(kNowhere); }
};

// This is called only beyond an edge, and is too long to repeat for each column.
__device__ __noinline__ inline i64 index_beyond_edge(Border border, i64 coordinate, i64 length) {
  switch (border) {
    case Border::kReplicate:
      return border_index<Border::kReplicate>(coordinate, length);
    case Border::kReflect:
      return border_index<Border::kReflect>(coordinate, length);
    case Border::kWrap:
      return border_index<Border::kWrap>(coordinate, length);
    case Border::kReflect101:
      return border_index<Border::kReflect101>(coordinate, length);
    default:
      return border_index<Border::kConstant>(coordinate, length);
  }
}

class Tile {
  using Loads = Walk<RowAxes::count(kRegion), ColumnAxes::count(kRegion)>;
  using Stores = Walk<RowAxes::count(kTile), ColumnAxes::count(kTile)>;

 public:
  struct Storage {
    Offset input_rows[Loads::kRowsCovered], output_rows[Stores::kRowsCovered];
  };

  __device__ __forceinline__ Tile(const Memory& memory, const Job& job, Storage& storage)
      : memory_(memory), job_(job), storage_(storage) {
    u32 number = blockIdx.x;
#pragma unroll
    for (int axis = kLastAxis; axis >= 0; --axis) {
      const auto [outer, tile] = job.axes[axis].tiles.divide(number);
      const u32 extent = kTile(axis) * (axis == kRowAxes ? kKeysPerWord : 1);
      corner_[axis] = u64(axis ? tile : number) * extent;
      number = outer;
    }
    for (u32 row = threadIdx.x; row < Stores::kRowsCovered; row += kThreads) {
      storage.output_rows[row] = output_offset<RowAxes>(row, 0);
    }
  }

  // Calls `put(slot, keys)` for each slot of the region of one piece, always in the same thread.
  // The whole block calls it, and a barrier must come before the next call. No `put` overtakes what
  // any thread did before the call.
  template <class Put>
  __device__ __forceinline__ void load(Put put, u32 piece = 0) const {
    i64 first[kRank];
    AllAxes::unravel(piece, kPieces, [&](int axis, u32 number) {
      first[axis] = corner_[axis] - job_.axes[axis].before + piece_start(axis, number);
    });
    for (u32 row = threadIdx.x; row < Loads::kRowsCovered; row += kThreads) {
      storage_.input_rows[row] = input_offset<RowAxes>(first, row, 0);
    }
    __syncthreads();
    if (!Loads::takes_part()) return;
#pragma unroll(Loads::kAcross > 2 * Loads::kBatchAcross ? 1 : 2)
    for (int across = 0; across < Loads::kAcross; across += Loads::kBatchAcross) {
      load_columns(first, across, put);
    }
  }

  // Writes the tile from keys in shared memory, which lie at these strides.
  template <class Strides>
  __device__ __forceinline__ void store(const Word* results, Strides strides) const {
    if (!Stores::takes_part()) return;
#pragma unroll 4
    for (int across = 0; across < Stores::kAcross; ++across) {
      if (!Stores::has_column(across)) break;
      const u32 column = Stores::column(across);
      const Word* const top = results + ColumnAxes::offset(column, kTile, strides);
      Offset columns[kKeysPerWord];
#pragma unroll
      for (int half = 0; half < kKeysPerWord; ++half) {
        columns[half] = output_offset<ColumnAxes>(column, half);
      }
#pragma unroll
      for (int down = 0; down < Stores::kDown; ++down) {
        if (!Stores::has_row(down)) break;
        const Offset row = kRowAxes ? storage_.output_rows[Stores::row(down)] : Offset{};
        const Word keys = top[RowAxes::offset(Stores::row(down), kTile, strides)];
#pragma unroll
        for (int half = 0; half < kKeysPerWord; ++half)
          write(row, columns[half], key_in(keys, half));
      }
    }
  }

  // The last piece along an axis overlaps the one before, so that all have one shape.
  static __device__ __forceinline__ int piece_start(int axis, u32 number) {
    return lesser<u32>(number * kPiece(axis), kWindow(axis) - kPiece(axis));
  }

 private:
  // Loads go in batches, to be in flight together. They need no guard, because the borders give an
  // element to any coordinate.
  template <class Put>
  __device__ __forceinline__ void load_columns(const i64* first, int across, Put put) const {
    Offset columns[Loads::kBatchAcross][kKeysPerWord];
#pragma unroll
    for (int i = 0; i < Loads::kBatchAcross; ++i) {
#pragma unroll
      for (int half = 0; half < kKeysPerWord; ++half) {
        columns[i][half] = input_offset<ColumnAxes>(first, Loads::column(across + i), half);
      }
    }
#pragma unroll
    for (int top = 0; top < Loads::kDown; top += Loads::kBatchDown) {
      const int end = lesser(top + Loads::kBatchDown, +Loads::kDown);
      Key bits[Loads::kBatchDown][Loads::kBatchAcross][kKeysPerWord];
#pragma unroll
      for (int down = top; down < end; ++down) {
        const Offset row = kRowAxes ? storage_.input_rows[Loads::row(down)] : Offset{};
#pragma unroll
        for (int i = 0; i < Loads::kBatchAcross; ++i) {
#pragma unroll
          for (int half = 0; half < kKeysPerWord; ++half) {
            bits[down - top][i][half] = read(row, columns[i][half]);
          }
        }
      }
#pragma unroll
      for (int down = top; down < end; ++down) {
        const u32 row_slot = kRowAxes ? Loads::row(down) * kPitches(kRowAxes - 1) : 0;
#pragma unroll
        for (int i = 0; i < Loads::kBatchAcross; ++i) {
          if (Loads::has_row(down) && Loads::has_column(across + i)) {
            put(row_slot + Loads::column(across + i), encode(bits[down - top][i]));
          }
        }
      }
    }
  }

  static __device__ __forceinline__ Word encode(const Key (&bits)[kKeysPerWord]) {
    const Key low = Map::encode(bits[0], kFlip), high = Map::encode(bits[kKeysPerWord - 1], kFlip);
    return kKeysPerWord == 2 ? __byte_perm(low, high, 0x5410) : low;
  }

  __device__ __forceinline__ Key read(Offset row, Offset column) const {
    if (kHasFill && !(row.exists() && column.exists())) return Key(memory_.fill);
    return load_element<Key, kAligned>(global_base(memory_.input + column.bytes) + row.bytes);
  }

  __device__ __forceinline__ void write(Offset row, Offset column, Key key) const {
    u8* const address = global_base(memory_.output + column.bytes) + row.bytes;
    const auto result = cast<Result, Dtype>(Map::decode(key, kFlip));
    if (row.exists() && column.exists()) store_element<kAligned>(address, result);
  }

  // The second tile of a pair follows the first along the first axis of the columns.
  static __device__ __forceinline__ u32 shift_of(int half, int axis) {
    return axis == kRowAxes ? half * kTile(axis) : 0;
  }

  template <class SomeAxes>
  __device__ __forceinline__ Offset input_offset(const i64* first, u32 number, int half) const {
    i64 bytes = 0;
    bool exists = true;
    SomeAxes::unravel(number, kRegion, [&](int axis, u32 coordinate) {
      const Job::Axis& along = job_.axes[axis];
      i64 index = first[axis] + (coordinate + shift_of(half, axis));
      if (u64(index) >= u64(along.length)) {
        index = index_beyond_edge(Border(along.border), index, along.length);
      }
      exists &= !kHasFill || index >= 0;
      bytes += index * along.input_stride;
    });
    return {exists ? bytes : Offset::kNowhere};
  }

  template <class SomeAxes>
  __device__ __forceinline__ Offset output_offset(u32 number, int half) const {
    i64 bytes = 0;
    bool exists = true;
    SomeAxes::unravel(number, kTile, [&](int axis, u32 coordinate) {
      const i64 index = corner_[axis] + (coordinate + shift_of(half, axis));
      exists &= index < job_.axes[axis].length;
      bytes += index * job_.axes[axis].output_stride;
    });
    return {exists ? bytes : Offset::kNowhere};
  }

  const Memory& memory_;
  const Job& job_;
  Storage& storage_;
  i64 corner_[kRank];
};

// The strides of a tile's results, where they have shared memory of their own.
struct TileStrides {
  __device__ __forceinline__ constexpr int operator()(int axis) const {
    int stride = 1;
    for (int inner = axis + 1; inner < kRank; ++inner) stride *= kTile(inner);
    return stride;
  }
};

constexpr TileStrides kTileStrides;

// What a kernel keeps in shared memory, which the host has sized.
template <class Shared>
__device__ __forceinline__ Shared& shared_memory() {
  static_assert(sizeof(Shared) <= kSharedBytes);
  extern __shared__ uint4 dynamic_shared[];
  return *reinterpret_cast<Shared*>(dynamic_shared);
}

}  // namespace cupyprims::detail
