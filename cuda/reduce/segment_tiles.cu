// Finds the extremes of the segments in one tile; see segments.cuh.
//
// The block stages the tile's keys and marks in shared memory. The marks cut it into pieces, and a
// team of lanes searches each. Teams are sized for the tile's mean piece, and the whole warp takes
// any piece that is far longer.
//
// Parameters: those of segments.cuh; kThreads, kPacks (for each thread) and kLaneShare (the keys
// of a mean piece for each lane of its team, at least).
#include "reduce/segments.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

constexpr u32 kLongShare = 4 * kLaneShare;

static_assert(kTileSize == (kThreads * kPacks - 1) * kPackSize, "a tile may start within a pack");
static_assert(kTileSize + kPackSize < 1 << 16, "positions have 16 bits");

// Positions count from `base`, where the tile's first pack starts.
struct StagedTile {
  u64 base;
  u32 begin, end, marks;
  Key* keys;
  u16* bounds;  // piece i runs from bound i up to the next

  __device__ __forceinline__ StagedTile(const Memory& memory, const Job& job, Cut cut, Cut next,
                                        uint4* shared) {
    begin = Pack<Bits>::misalignment(memory.elements + cut.element);
    base = cut.element - begin;
    end = u32(next.element - base);
    marks = u32(next.segment - cut.segment);
    const u32 packs = (end + kPackSize - 1) / kPackSize;
    keys = reinterpret_cast<Key*>(shared);
    bounds = reinterpret_cast<u16*>(shared + packs);

    const bool is_inside = begin <= cut.element && base + packs * kPackSize <= job.length;
    Pack<Bits> loaded[kPacks];
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      const u32 pack = i * kThreads + threadIdx.x;
      if (is_inside && pack < packs)
        loaded[i] = Pack<Bits>::load(memory.elements + base + pack * kPackSize);
    }
    stage_bounds(job.offsets, cut.segment);
    if (is_inside) {
#pragma unroll
      for (int i = 0; i < kPacks; ++i) {
        const u32 pack = i * kThreads + threadIdx.x;
        if (pack < packs) keys_of(loaded[i], Flip(job.flip)).store(keys + pack * kPackSize);
      }
    } else {
      for (u32 i = begin + threadIdx.x; i < end; i += kThreads) {
        keys[i] = Order::key(memory.elements[base + i], Flip(job.flip));
      }
    }
    __syncthreads();
  }

  // Returns the best of a piece in every lane of its team. The whole warp calls it.
  __device__ __forceinline__ Found<u16> search(u32 from, u32 to, Team team) const {
    constexpr int kInFlight = 4;
    auto found = Found<u16>::nothing();
    for (u32 first = from + team.member(); first < to; first += kInFlight * team.size()) {
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const u32 position = lesser(first + i * team.size(), to - 1);
        const Key key = keys[position];
        found.consider_later(Found<u16>::from(
            [&](int side) { return Found<u16>::Best(key_for(side, key), position); }));
      }
    }
    return team.fold_in_warp(found);
  }

 private:
  static __device__ __forceinline__ Pack<Key> keys_of(Pack<Bits> pack, Flip flip) {
    if constexpr (sizeof(Bits) >= 4) {
      return Pack<Key>::gather([&](int i) { return Order::key(pack[i], flip); });
    } else {
#pragma unroll
      for (u32& word : pack.words) word = Order::keys_in_word(word, flip);
      return pack;
    }
  }

  __device__ __forceinline__ void stage_bounds(const Offsets& offsets, u64 segment) const {
    if (threadIdx.x == 0) bounds[0] = begin, bounds[marks + 1] = end;
#pragma unroll 4
    for (u32 i = threadIdx.x + 1; i <= marks; i += kThreads) {
      // Only a bad offset lies outside the tile.
      bounds[i] = u16(begin + lesser(u32(offsets[segment + i] - base) - begin, end - begin));
    }
  }
};

extern "C" __global__ void __launch_bounds__(kThreads)
    segment_tiles(const Memory memory, const Job job) {
  extern __shared__ uint4 dynamic_shared[];
  const Cut cut = memory.cuts[blockIdx.x], next = memory.cuts[blockIdx.x + 1];
  const u64 marks = next.segment - cut.segment, elements = next.element - cut.element;
  if (marks > kTileSize || elements > kTileSize - marks) return;  // the offsets are bad
  const StagedTile tile(memory, job, cut, next, dynamic_shared);

  const u32 lanes_for_mean = tile.end / ((tile.marks + 1) * kLaneShare);
  const Team team{0, lesser(31 - leading_zeros(lanes_for_mean | 1), 5u)}, warp{0, 5};
  const u32 first_in_warp = warp_id() * kLanes >> team.high;
  for (u32 first = 0; first + first_in_warp <= tile.marks; first += kThreads >> team.high) {
    const u32 piece = first + team.slot();
    const bool exists = piece <= tile.marks;
    const u32 to = exists ? tile.bounds[piece + 1] : 0;
    const u32 from = exists ? lesser<u32>(tile.bounds[piece], to) : 0;
    const bool is_long = to - from > kLongShare << team.high, leads = team.member() == 0;

    auto found = tile.search(from, is_long ? from : to, team);
    for (u32 lanes = __ballot_sync(kAllLanes, is_long && leads); lanes; lanes &= lanes - 1) {
      const u32 lane = __ffs(lanes) - 1;
      const auto by_warp = tile.search(value_of_lane(from, lane), value_of_lane(to, lane), warp);
      if (lane == lane_id()) found = by_warp;
    }

    if (!exists || !leads) continue;
    // A search starts from position zero, which stands for the start of the piece.
    const auto in_array = Found<u64>::from([&](int side) {
      const auto best = found.sides[side];
      return Found<u64>::Best(best.key(), tile.base + greater<u32>(best.position(), from));
    });
    if (piece == tile.marks) {
      memory.ends[blockIdx.x].tail = in_array;
    } else if (piece == 0) {
      memory.ends[blockIdx.x].head = in_array;
    } else {
      write_extremes(memory, job, cut.segment + piece, {tile.base + from, to - from}, in_array);
    }
  }
}

}  // namespace cupyprims::detail
