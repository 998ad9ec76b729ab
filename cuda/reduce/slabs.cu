// Extremes along a short axis, such as rows of 3 or the middle of an N x 5 x 7 array.
//
// A slab is the reduced axis together with the kept axis inside it, if there is one. Slabs are too
// small to read well one by one, so a block copies a stretch of them to shared memory in aligned
// packs. There a thread, or a few, searches for each output, at any strides.
//
// Parameters: those of search.cuh; kReadsWords (for contiguous rows of one- or two-byte elements),
// kPacks (the most that a thread copies), kThreads.
#include "reduce/search.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

// Mirrored in cupyprims/_reduce/regimes.py. A stack is the kept axis outside the slab. Strides are
// in bytes.
struct Tiling {
  u64 stack_height, tile_height;  // in slabs
  Divisor<u32> tiles_in_stack;
  Divisor<u32> width;  // of the inner kept axis
  u64 slab_stride, column_stride;
  u64 behind, span;  // how far a slab reaches back from its first element, and its whole extent
  i64 end;           // of the input, from its pointer
  u64 team_bits;
};

// Copies `bytes` from a 16-byte boundary.
__device__ __forceinline__ void stage(const u8* from, u32 bytes, const u8* end, uint4* tile) {
  // A last pack that hangs over the end of the input is copied byte by byte.
  const u32 whole = lesser<u64>(bytes + 15, end - from) / 16;
  uint4 packs[kPacks];
#pragma unroll
  for (int i = 0; i < kPacks; ++i) {
    const u32 pack = i * kThreads + threadIdx.x;
    if (pack < whole) packs[i] = __ldg(reinterpret_cast<const uint4*>(from) + pack);
  }
#pragma unroll
  for (int i = 0; i < kPacks; ++i) {
    const u32 pack = i * kThreads + threadIdx.x;
    if (pack < whole) tile[pack] = packs[i];
  }
  const u32 loose = whole * 16 + threadIdx.x;
  if (loose < bytes) reinterpret_cast<u8*>(tile)[loose] = from[loose];
}

// One member's share of the elements from byte `first` of the tile.
template <class Best = Found<u16>>
__device__ __forceinline__ Best scan(const u8* tile, u32 first, int stride, u32 length, Team team) {
  auto best = Best::nothing();
  if constexpr (kReadsWords) {
    constexpr u32 kPerWord = 4 / sizeof(Bits);
    for (u32 start = team.member() * kPerWord; start < length; start += team.size() * kPerWord) {
      const u32 place = lesser(start, length - kPerWord);  // the last word overlaps the one before
      const u32 byte = first + place * sizeof(Bits);
      const u32* words = reinterpret_cast<const u32*>(tile) + byte / 4;
      const u32 word = __funnelshift_r(words[0], byte % 4 ? words[1] : 0, 8 * byte);
#pragma unroll
      for (u32 e = 0; e < kPerWord; ++e) best.consider(Best::in_word(word, e, place + e));
    }
  } else {
#pragma unroll kUnroll
    for (u32 place = team.member(); place < length; place += team.size()) {
      const Bits element = load_element<Bits, true>(tile + (first + place * stride));
      best.consider_later(Best::of(element, place));
    }
  }
  return best;
}

extern "C" __global__ void __launch_bounds__(kThreads)
    slabs(const u8* input, const Problem problem, const Tiling tiling, Partial*, u8* result0,
          u8* result1, u8* result2, u8* result3) {
  extern __shared__ uint4 tile[];
  const Search search{problem, input, nullptr, {result0, result1, result2, result3}};
  const auto [stack, level] = tiling.tiles_in_stack.divide(blockIdx.x);
  const Count first_slab = Count(level) * u32(tiling.tile_height);
  const u32 slabs = lesser<Count>(tiling.tile_height, Count(tiling.stack_height) - first_slab);
  const u32 width = tiling.width.value, outputs = slabs * width;
  const Count first_output = (stack * Count(tiling.stack_height) + first_slab) * width;

  const u8* lowest = search.first_element(first_output) - tiling.behind;
  const u32 skipped = Pack<u8>::misalignment(lowest);
  const u32 bytes = skipped + (slabs - 1) * u32(tiling.slab_stride) + u32(tiling.span);
  stage(lowest - skipped, bytes, input + tiling.end, tile);
  __syncthreads();

  const Team team{0, u32(tiling.team_bits)};
  for (u32 round = 0; round + (warp_id() * kLanes >> team.high) < outputs; round += team.teams_in_block()) {
    const u32 output = lesser(round + team.slot(), outputs - 1);
    const auto [slab, column] = tiling.width.divide(output);
    const u32 first = skipped + u32(tiling.behind) + slab * u32(tiling.slab_stride) +
                      column * u32(tiling.column_stride);
    const auto best = team.fold_in_warp(scan(reinterpret_cast<const u8*>(tile), first,
                                             problem.reduced.axes[0].strides[kBytes], problem.length, team));
    if (round + team.slot() < outputs && team.member() == 0) {
      search.finish(first_output + output, best.relocate<Count>(0));
    }
  }
}

}  // namespace cupyprims::detail
