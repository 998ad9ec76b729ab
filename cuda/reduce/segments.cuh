// What the three kernels for the extremes of segments share.
//
// Think of the elements in a line, with a mark after the last of each segment. That line is cut
// into equal tiles, so no mix of lengths can unbalance the work, however many segments are empty
// (Merrill and Garland's merge path). cut_tiles.cu finds the cuts, segment_tiles.cu searches each
// tile, and join_tiles.cu finishes the segments that may cross a cut.
//
// Bad offsets give wrong cuts, so each kernel clamps what it derives from them.
//
// Parameters: those of found.cuh; Index (unsigned); kTileSize.
#pragma once

#include "reduce/found.cuh"
#include "reduce/tile_cuts.cuh"

namespace cupyprims::detail {

// A tile's first mark ends its head, and its tail follows its last mark.
struct Ends {
  Found<u64> head, tail;
};

struct Memory {
  const Bits* elements;
  Bits* values[2];  // for each side; null where there is none
  Index* indices[2];
  const Cut* cuts;
  Ends* ends;
};

struct Job {
  Offsets offsets;
  u64 length, tiles;
  i64 flip;  // of the first side
  u64 fill;
};

// Turns a key of one side into a key of the other, which leaves the NaNs at their end.
__device__ __forceinline__ Key key_for(int side, Key key) {
  constexpr Key kMirror = Dtype::kIsFloat ? Key(Order::kNanKey - Order::kSetback) : kAllOnes<Key>;
  return side ? Key(kMirror - key) : key;
}

// `found` has positions in the whole array.
__device__ __forceinline__ void write_extremes(const Memory& memory, const Job& job, u64 segment,
                                               Span span, const Found<u64>& found) {
#pragma unroll
  for (int side = 0; side < kSides; ++side) {
    const Key key = key_for(side, found.sides[side].key());
    const u64 position = found.sides[side].position();
    if (memory.indices[side]) {
      const bool is_none = span.length == 0 || (kNans == Nans::kLast && Order::is_nan(key));
      memory.indices[side][segment] = is_none ? kAllOnes<Index> : Index(position - span.start);
    }
    if (memory.values[side]) {
      memory.values[side][segment] = span.length == 0 ? Bits(job.fill)
                                     : Order::can_decode(key)
                                         ? Order::decode(key, Flip(job.flip))
                                         : memory.elements[lesser(position, job.length - 1)];
    }
  }
}

}  // namespace cupyprims::detail
