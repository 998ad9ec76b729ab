// Which entries of a sorted region are members of which windows, as one bit for each.
//
// A warp works on a line: 32 adjacent outputs, one for each lane. It asks about a batch of entries
// at a time. An entry's position tells which of the line's windows hold it, as one word.
// Transposing the words of 32 entries gives each lane the bits of its own window.
//
// Parameters: those of tile.cuh; and for `FootprintMembers`, kFootprint.
#pragma once

#include "common/collectives.cuh"
#include "filter/tile.cuh"

namespace cupyprims::detail {

constexpr u32 kEntries = kRegionSlots, kTileLines = kOutputs / kLanes;
constexpr u32 kBatchWords = 4, kBatchEntries = kBatchWords * kLanes;
constexpr u32 kBatches = ceil_div(kEntries, kBatchEntries);

struct alignas(16) Batch {
  u32 words[kBatchWords];

  // Calls `word_of(entry)` for each of the lane's entries.
  template <class WordOf>
  static __device__ __forceinline__ Batch of(u32 batch, WordOf word_of) {
    Batch made;
#pragma unroll
    for (u32 i = 0; i < kBatchWords; ++i) {
      made.words[i] = word_of(batch * kBatchEntries + i * kLanes + lane_id());
    }
    return made;
  }

  __device__ __forceinline__ Batch operator&(Batch other) const {
#pragma unroll
    for (u32 i = 0; i < kBatchWords; ++i) other.words[i] &= words[i];
    return other;
  }

  __device__ __forceinline__ int count() const {
    return __popc(words[0]) + __popc(words[1]) + __popc(words[2]) + __popc(words[3]);
  }
};

// Bit j of lane i becomes bit i of lane j. Each step swaps the blocks off the diagonal.
__device__ __forceinline__ u32 transpose_bits(u32 word) {
#pragma unroll
  for (u32 size = 16; size > 0; size /= 2) {
    const bool is_upper = lane_id() & size;
    const u32 low_bits = kAllLanes / ((1u << size) + 1), kept = is_upper ? ~low_bits : low_bits;
    const u32 theirs = __shfl_xor_sync(kAllLanes, word, size);
    word = (word & kept) | (__funnelshift_l(theirs, theirs, is_upper ? -size : size) & ~kept);
  }
  return word;
}

// Past the last entry comes a position that no window holds.
__device__ __forceinline__ u32 position_of(const u16* positions, u32 entry) {
  return entry < kEntries ? positions[entry] : kEntries;
}

// Any window. An entry is a member if the footprint has a bit at its distance from the output, so
// 32 adjacent bits of the footprint answer for a whole line. They answer from the last output to
// the first.
class FootprintMembers {
  static constexpr u32 kWords = sizeof(kFootprint) / sizeof(u32);

 public:
  struct Storage {
    u32 footprint[kWords];
  };

  static __device__ __forceinline__ u32 output_in_line() { return kLanes - 1 - lane_id(); }

  __device__ __forceinline__ FootprintMembers(Storage& storage, const u16* positions)
      : storage_(storage), positions_(positions) {
    for (u32 i = threadIdx.x; i < kWords; i += kThreads) storage.footprint[i] = kFootprint.words[i];
  }

  // The footprint starts `kEntries` bits into its table, so that no distance is negative.
  __device__ __forceinline__ Batch operator()(u32 line, u32 batch) const {
    const u32 last_output = AllAxes::offset(line * kLanes + kLanes - 1, kTile, kPitches);
    return Batch::of(batch, [&](u32 entry) {
      const u32 bit = position_of(positions_, entry) + (kEntries - last_output);
      const u32* const words = storage_.footprint + bit / 32;
      return transpose_bits(__funnelshift_r(words[0], words[1], bit));
    });
  }

 private:
  const Storage& storage_;
  const u16* const positions_;
};

// A box, in a tile that is one line wide and has up to 32. An entry is a member if it is one both
// along the lines and across them. The bits of each kind are made once, and serve the whole tile.
class BoxMembers {
 public:
  struct Storage {
    Batch along[kBatches][kLanes], across[kBatches][kTileLines];
  };

  static __device__ __forceinline__ u32 output_in_line() { return lane_id(); }

  __device__ __forceinline__ BoxMembers(Storage& storage, const u16* positions)
      : storage_(storage) {
    for (u32 batch = warp_id(); batch < kBatches; batch += kThreads / kLanes) {
      const auto transposed = [&](auto holders_of) {
        return Batch::of(batch, [&](u32 entry) {
          return transpose_bits(holders_of(position_of(positions, entry)));
        });
      };
      storage.along[batch][lane_id()] = transposed(lanes_that_hold);
      const Batch across = transposed(lines_that_hold);
      if (lane_id() < kTileLines) storage.across[batch][lane_id()] = across;
    }
  }

  __device__ __forceinline__ Batch operator()(u32 line, u32 batch) const {
    const Batch along = storage_.along[batch][lane_id()], across = storage_.across[batch][line];
    return along & across;
  }

 private:
  static __device__ __forceinline__ u32 low_bits(u32 count) {
    return __funnelshift_lc(kAllLanes, 0, count);
  }

  // Has `size` bits for each output along an axis, which are ones if its window holds the
  // coordinate.
  static __device__ __forceinline__ u32 holders(int axis, int coordinate, int size) {
    const int first = greater(coordinate + 1 - kWindow(axis), 0);
    return low_bits(lesser(coordinate + 1, kTile(axis)) * size) & ~low_bits(first * size);
  }

  static constexpr auto lanes_that_hold = [](u32 position) {
    return holders(kLastAxis, position % kRegion(kLastAxis), 1);
  };

  static constexpr auto lines_that_hold = [](u32 position) {
    u32 lines = kAllLanes;
    AxisRange<0, kLastAxis>::unravel(position / kRegion(kLastAxis), kRegion, [&](int axis, u32 at) {
      const int size = kTileStrides(axis) / kLanes;
      lines &= holders(axis, at, size) * (kAllLanes / low_bits(size * kTile(axis)));
    });
    return lines;
  };

  const Storage& storage_;
};

}  // namespace cupyprims::detail
