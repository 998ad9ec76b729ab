// Extremes of any layout and any dtype, an element at a time: what the other kernels leave.
//
// A team walks its output's elements in memory order, and works out each one's place.
//
// Parameters: those of search.cuh; kLoads (in flight for each thread), kThreads, kBlocksPerSm.
#include "reduce/search.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

enum WalkMap { kByte, kPlace };

// Mirrored in cupyprims/_reduce/regimes/strided.py.
struct Tiling {
  u64 team_low, team_high;
  Axes<Count, kReducedRank, 2> walk;  // the reduced axes, by falling stride
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    strided(const u8* input, const Problem problem, const Tiling tiling, Scratch* scratch,
            u8* result0, u8* result1, u8* result2, u8* result3) {
  const Search search{problem, input, scratch, {result0, result1, result2, result3}};
  const Team team{u32(tiling.team_low), u32(tiling.team_high)};
  const auto [tile, split] = problem.splits.divide(blockIdx.x);
  const Count output = Count(tile) * team.teams_in_block() + team.slot();
  const bool has_output = output < Count(problem.outputs);

  auto best = Partial::nothing();
  if (has_output) {
    const u8* elements = search.first_element(output);
    const Count length = problem.length, batch = kLoads * team.size();
    for (Count start = split * batch + team.member(); start < length;
         start += u32(problem.splits.value) * batch) {
      Bits loaded[kLoads];
      Count places[kLoads];
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        const Count number = lesser<Count>(start + i * team.size(), length - 1);  // may repeat
        loaded[i] = load_element<Bits, kAlignedInput>(elements + tiling.walk.offset(number, kByte));
        places[i] = tiling.walk.offset(number, kPlace);
      }
#pragma unroll
      for (int i = 0; i < kLoads; ++i) best.consider(Partial::of(loaded[i], places[i]));
    }
  }

  best = team.fold<kLanes, kThreads / kLanes>(best);
  if (has_output && team.member() == 0) search.hand_in(output, split, best);
  search.combine_if_last();
}

}  // namespace cupyprims::detail
