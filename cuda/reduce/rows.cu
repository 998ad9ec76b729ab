// Extremes where a reduced axis is contiguous, forwards or backwards: rows, crops and transposes.
//
// An output's elements are cut into segments, each a contiguous piece of at most 2^16 elements.
// Its team of threads is cut into groups, and each group takes a segment at a time: the aligned
// middle in 16-byte packs, then the loose elements at the ends. Inside a segment, memory order is
// logical order, so places need comparing only between segments.
//
// Parameters: those of search.cuh; kBackward, kPacks (in flight for each thread), kMostThreads.
#include "reduce/search.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

constexpr int kDirection = kBackward ? -1 : 1;

enum SegmentMap { kFirstByte, kFirstPlace, kFirstInRun };

// Mirrored in cupyprims/_reduce/regimes/rows.py. A run is the whole of the contiguous axis.
struct Tiling {
  u64 team_bits, group_bits;
  u64 run_length, run_step, segment_length, segment_count;
  Axes<Count, kReducedRank, 3> segments;
};

// The best in a pack, with places that count in the run's direction.
__device__ __forceinline__ Found<u16> scan_pack(const Pack<Bits>& pack) {
  auto element = [&](int i) {
    return Found<u16>::in_pack(pack, kBackward ? kPackSize - 1 - i : i, i);
  };
  auto best = element(0);
#pragma unroll
  for (int i = 1; i < kPackSize; ++i) best.consider_later(element(i));
  return best;
}

// One member's share of a segment.
__device__ __forceinline__ Found<u16> scan_segment(const Bits* first, int length, int member,
                                                   int group) {
  const int to_boundary = kBackward ? Pack<Bits>::misalignment(first + 1)
                                    : -Pack<Bits>::misalignment(first) % kPackSize;
  const int head = lesser(length, to_boundary);
  const int middle = (length - head) & -kPackSize;
  const Bits* packs_from = kBackward ? first - (kPackSize - 1) : first;

  auto best = Found<u16>::nothing();
  const int apart = group * kPackSize, last_pack = head + middle - kPackSize;
  for (int start = head + member * kPackSize; start <= last_pack; start += kPacks * apart) {
    Pack<Bits> packs[kPacks];
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      const int place = start + i * apart;
      if (place <= last_pack) packs[i] = Pack<Bits>::load(packs_from + kDirection * place);
    }
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      const int place = start + i * apart;
      if (place <= last_pack) best.consider_later(scan_pack(packs[i]).relocate<u16>(place));
    }
  }

#pragma unroll 1
  for (int loose = member; loose < length - middle; loose += group) {
    const int place = loose < head ? loose : loose + middle;
    best.consider(Found<u16>::of(__ldg(first + kDirection * place), place));
  }
  return best;
}

extern "C" __global__ void __launch_bounds__(kMostThreads, 1)
    rows(const u8* input, const Problem problem, const Tiling tiling, Scratch* scratch, u8* result0,
         u8* result1, u8* result2, u8* result3) {
  const Search search{problem, input, scratch, {result0, result1, result2, result3}};
  const Team team{0, u32(tiling.team_bits)};
  const auto [tile, split] = problem.splits.divide(blockIdx.x);
  const Count output = Count(tile) * team.teams_in_block() + team.slot();
  const bool has_output = output < Count(problem.outputs);

  auto best = Partial::nothing();
  if (has_output) {
    const u8* elements = search.first_element(output);
    const u32 group_bits = tiling.group_bits, group = 1u << group_bits;
    const u32 groups = team.size() >> group_bits;
    for (Count segment = split * groups + (team.member() >> group_bits);
         segment < Count(tiling.segment_count); segment += u32(problem.splits.value) * groups) {
      const u8* first = elements + tiling.segments.offset(segment, kFirstByte);
      const Count left = tiling.run_length - tiling.segments.offset(segment, kFirstInRun);
      const auto found = scan_segment(reinterpret_cast<const Bits*>(first),
                                      lesser<Count>(left, tiling.segment_length),
                                      threadIdx.x & (group - 1), group);
      best.consider(
          found.relocate<Count>(tiling.segments.offset(segment, kFirstPlace), tiling.run_step));
    }
  }

  best = team.fold<1, kMostThreads / kLanes>(best);
  if (has_output && team.member() == 0) search.hand_in(output, split, best);
  search.combine_if_last();
}

}  // namespace cupyprims::detail
