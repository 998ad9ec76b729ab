// The arguments of every filter kernel, and the keys that they all compare.
//
// Parameters: Dtype, and Result for the output's; kDescends, which turns a minimum into a maximum;
// kKeysPerWord, 1 or 2; kRegionSlots; kSharedBytes; and these shapes:
//
//   kWindow   the window's bounding box
//   kPiece    as much of it as a block takes at a time; usually all
//   kTile     the outputs of one block
//   kPitches  the strides of the region in shared memory
//
// The region is the inputs that the tile needs for one piece.
#pragma once

#include "common/axes.cuh"
#include "common/keys.cuh"
#include "filter/shapes.cuh"
#include "parameters"

namespace cupyprims::detail {

constexpr int kRank = kTile.kCount, kLastAxis = kRank - 1;
using AllAxes = AxisRange<0, kRank>;

struct RegionShape {
  __device__ __forceinline__ constexpr int operator()(int axis) const {
    return kTile(axis) + kPiece(axis) - 1;
  }
};

// How many pieces the window has along an axis.
struct PieceCounts {
  __device__ __forceinline__ constexpr int operator()(int axis) const {
    return ceil_div(kWindow(axis), kPiece(axis));
  }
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
constexpr RegionShape kRegion;
constexpr PieceCounts kPieces;
constexpr int kOutputs = AllAxes::count(kTile);

// NaNs have the greatest keys in either direction, so a minimum skips them by itself.
using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;
constexpr Key kFlip = kDescends ? kAllOnes<Key> : 0;
constexpr Key kLastNumber = Key(~(2 * Map::kNansPerSign));

// One instruction compares two pairs of 16-bit keys. So narrow keys come two to a word, from two
// tiles that lie side by side.
using Word = Choose<kKeysPerWord == 2, u32, Key>;
using KeyInWord = Choose<kKeysPerWord == 2, u16, Key>;

__device__ __forceinline__ Word lesser_keys(Word a, Word b) {
  return kKeysPerWord == 2 ? __vminu2(a, b) : lesser(a, b);
}

__device__ __forceinline__ Word greater_keys(Word a, Word b) {
  return kKeysPerWord == 2 ? __vmaxu2(a, b) : greater(a, b);
}

__device__ __forceinline__ Key key_in(Word word, int half) { return Key(word >> 16 * half); }

// Words that move to or from shared memory in one instruction.
template <int kCount>
struct alignas(kCount * sizeof(Word)) Vector {
  Word words[kCount];
};

struct Memory {
  const u8* input;
  u8* output;
  u64 fill;  // the bits of a constant border
};

// `Statistic` in cupyprims/_filter/problem.py.
struct Statistic {
  double percent;
  i64 shift;

  // The wanted rank among so many numbers.
  __device__ __forceinline__ int rank_among(int numbers) const {
    const int rank = int(numbers * percent / 100) + int(shift);
    return greater(lesser(rank, numbers - 1), 0);
  }
};

struct Job {
  struct Axis {
    i64 length;
    i64 before;  // how far the window reaches below its output's coordinate
    i64 border;
    i64 input_stride, output_stride;
    Divisor<u32> tiles;
  } axes[kRank];
  Statistic statistic;
  i64 rank;  // in a window without NaNs
  i64 one;   // a 1 that the compiler cannot see
};

// What a kernel keeps in shared memory, which the host has sized.
template <class Shared>
__device__ __forceinline__ Shared& shared_memory() {
  static_assert(sizeof(Shared) <= kSharedBytes);
  extern __shared__ uint4 dynamic_shared[];
  return *reinterpret_cast<Shared*>(dynamic_shared);
}

}  // namespace cupyprims::detail
