// Finishes the first segment that ends in each tile, from that tile's head and the tails of the
// tiles before it; see segments.cuh.
//
// A few lanes take each tile. The whole block takes a segment that spans more tiles than it has
// threads, and at most one of those can end in its tiles.
//
// Parameters: those of segments.cuh; kThreads and kTeamBits.
#include "reduce/segments.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

struct Crossing {
  u64 segment;
  Span span;
  u32 first_tile, last_tile;
};

// Returns one member's share of a segment.
__device__ __forceinline__ Found<u64> search(const Ends* ends, const Crossing& crossing,
                                             Team team) {
  auto found = ends[crossing.last_tile].head;
  constexpr int kInFlight = 8;
  for (u32 first = crossing.first_tile + team.member(); first < crossing.last_tile;
       first += kInFlight * team.size()) {
    Found<u64> tails[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i)
      tails[i] = ends[lesser(first + i * team.size(), crossing.last_tile - 1)].tail;
#pragma unroll
    for (const auto& tail : tails) found.consider(tail);
  }
  return found;
}

extern "C" __global__ void __launch_bounds__(kThreads)
    join_tiles(const Memory memory, const Job job) {
  __shared__ Crossing longest;
  __shared__ u32 is_taken;  // bad offsets may give several
  if (threadIdx.x == 0) is_taken = 0;
  constexpr Team kTeam{0, kTeamBits}, kBlock{0, bits_to_cover(kThreads)};

  const u32 tile = blockIdx.x * (kThreads >> kTeamBits) + kTeam.slot();
  const bool has_mark =
      tile < job.tiles && memory.cuts[tile].segment < memory.cuts[tile + 1].segment;
  Crossing own{};
  if (has_mark) {
    own.segment = memory.cuts[tile].segment;
    own.span = job.offsets.safe_span_of(own.segment);
    own.first_tile = u32(lesser<u64>((own.span.start + own.segment) / kTileSize, tile));
    own.last_tile = tile;
  }
  const bool is_long = own.last_tile - own.first_tile > kThreads, leads = kTeam.member() == 0;
  const bool is_short = has_mark && !is_long;
  auto found =
      kTeam.fold_in_warp(is_short ? search(memory.ends, own, kTeam) : Found<u64>::nothing());
  if (is_short && leads) write_extremes(memory, job, own.segment, own.span, found);

  if (!__syncthreads_or(is_long)) return;
  if (is_long && leads && atomicExch(&is_taken, 1u) == 0) longest = own;
  __syncthreads();
  found = kBlock.fold<1, kThreads / kLanes>(search(memory.ends, longest, kBlock));
  if (threadIdx.x == 0) write_extremes(memory, job, longest.segment, longest.span, found);
}

}  // namespace cupyprims::detail
