// Extremes along a short axis, such as rows of 3 or the middle of an N x 5 x 7 array.
//
// A slab is the reduced axis together with the kept axis inside it, if there is one. Slabs are too
// small to read well one by one, so a block copies a stretch of them to shared memory in aligned
// packs. There a thread, or a few, searches for each output, at any strides.
//
// Parameters: those of job.cuh; kIsWide (there is an inner kept axis), kReadsWords (for
// contiguous rows of one- or two-byte elements), kPacks (the most that a thread copies), kThreads,
// kBlocksPerSm.
#include "reduce/job.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

// A stack is the kept axis outside the slab.
struct Tiling {
  u64 stack_height, tile_height;  // in slabs
  Divisor<u32> tiles_in_stack;
  Divisor<u32> width;              // of the inner kept axis
  u64 slab_stride, column_stride;  // in bytes, like all that follow
  u64 behind, span;  // how far a slab reaches back from its first element, and its whole extent
  i64 end;           // of the input, from its pointer
  u64 team_bits;
};

// Copies `bytes` from a 16-byte boundary, and touches nothing from `end` on.
__device__ __forceinline__ void global_to_shared(const u8* from, u32 bytes, const u8* end,
                                                 uint4* to) {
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
    if (pack < whole) to[pack] = packs[i];
  }
  const u32 loose = whole * 16 + threadIdx.x;
  if (loose < bytes) reinterpret_cast<u8*>(to)[loose] = from[loose];
}

// A block's slabs, in shared memory.
struct Tile {
  const Search& search;
  const Tiling& tiling;
  const u8* bytes;
  u32 first_offset;  // where the first output's first element lies in `bytes`
  Count first_output;
  u32 outputs;

  // Each team of the block finishes `kAtOnce` outputs. `round` is the number of the block's first.
  template <int kAtOnce, class Best = Found<u16>>
  __device__ __forceinline__ void search_round(u32 round, Team team) const {
    auto output = [&](int i) { return round + i * kThreads + team.slot(); };
    u32 firsts[kAtOnce];
    Best bests[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      firsts[i] = first_byte(kAtOnce > 1 ? output(i) : lesser(output(i), outputs - 1));
      bests[i] = Best::nothing();
    }

    constexpr int kPerRead = kReadsWords ? 4 / sizeof(Bits) : 1;
    const u32 length = search.job.length;
#pragma unroll(kAtOnce > 1 ? 1 : 4)
    for (u32 position = team.member() * kPerRead; position < length;
         position += team.size() * kPerRead) {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) read<kPerRead>(firsts[i], position, bests[i]);
    }

#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const auto best = team.fold_in_warp(bests[i]).template relocate<Count>(0);
      if (kAtOnce > 1 || (output(i) < outputs && team.member() == 0)) {
        search.finish(first_output + output(i), best);
      }
    }
  }

  __device__ __forceinline__ u32 first_byte(u32 output) const {
    if constexpr (!kIsWide) return first_offset + output * u32(tiling.slab_stride);
    const auto [slab, column] = tiling.width.divide(output);
    return first_offset + slab * u32(tiling.slab_stride) + column * u32(tiling.column_stride);
  }

  template <int kElements, class Best>
  __device__ __forceinline__ void read(u32 first, u32 position, Best& best) const {
    if constexpr (kElements == 1) {
      const int stride = search.job.reduced.axes[0].strides[kBytes];
      best.consider_later(Best::of(load_element<Bits, true>(bytes + (first + position * stride)),
                                   position, search.flip()));
    } else {
      position = lesser(position, u32(search.job.length) - kElements);  // the last word may overlap
      const u32 byte = first + position * sizeof(Bits);
      const u32* words = reinterpret_cast<const u32*>(bytes) + byte / 4;
      const u32 word = __funnelshift_r(words[0], byte % 4 ? words[1] : 0, 8 * byte);
#pragma unroll
      for (int e = 0; e < kElements; ++e)
        best.consider(Best::in_word(word, e, position + e, search.flip()));
    }
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    slabs(const Memory memory, const Job job, const Tiling tiling) {
  extern __shared__ uint4 staged[];
  const Search search{memory, job};
  const auto [stack, level] = tiling.tiles_in_stack.divide(blockIdx.x);
  const Count first_slab = Count(level) * u32(tiling.tile_height);
  const u32 slabs = lesser<Count>(tiling.tile_height, Count(tiling.stack_height) - first_slab);
  const u32 width = tiling.width.value;
  const Count first_output = (stack * Count(tiling.stack_height) + first_slab) * width;

  // Copy the slabs, with whatever lies between them.
  const u8* lowest = search.first_element(first_output) - tiling.behind;
  const u32 skipped = Pack<u8>::misalignment(lowest);
  const u32 bytes = skipped + (slabs - 1) * u32(tiling.slab_stride) + u32(tiling.span);
  global_to_shared(lowest - skipped, bytes, memory.input + tiling.end, staged);
  __syncthreads();
  const Tile tile{
      search,       tiling,       reinterpret_cast<const u8*>(staged), skipped + u32(tiling.behind),
      first_output, slabs * width};

  // While outputs are plenty, a thread takes four at once, and they share one loop.
  u32 round = 0;
  for (; tiling.team_bits == 0 && round + 4 * kThreads <= tile.outputs; round += 4 * kThreads) {
    tile.search_round<4>(round, Team{0, 0});
  }
  Team{0, u32(tiling.team_bits)}.specialise([&](Team team) {
    const u32 first_of_warp = warp_id() * kLanes >> team.high;
    for (; round + first_of_warp < tile.outputs; round += team.teams_in_block()) {
      tile.search_round<1>(round, team);
    }
  });
}

}  // namespace cupyprims::detail
