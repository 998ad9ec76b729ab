// Extremes where a reduced axis is contiguous, forwards or backwards: rows, crops and transposes.
//
// An output's elements are cut into segments, each a contiguous piece of at most 2^16 elements.
// Its team of threads is cut into groups, and each group takes a segment at a time: the aligned
// middle in 16-byte packs, then the loose elements at the ends. Inside a segment, memory order is
// logical order, so positions need comparing only between segments.
//
// Parameters: those of job.cuh; kBackward, kPacks (in flight for each thread), kMostThreads.
#include "reduce/job.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

constexpr int kDirection = kBackward ? -1 : 1;

enum SegmentMap { kFirstByte, kFirstPosition, kFirstInRun };

// A run is the whole of the contiguous axis.
struct Tiling {
  u64 team_bits, group_bits;
  u64 run_length, run_step, segment_length, segment_count;
  Axes<Count, kReducedRank, 3> segments;
};

// Returns the best in a pack, with positions that count in the run's direction.
__device__ __forceinline__ Found<u16> scan_pack(const Pack<Bits>& pack, Flip flip) {
  auto element = [&](int i) {
    return Found<u16>::in_pack(pack, kBackward ? kPackSize - 1 - i : i, i, flip);
  };
  auto best = element(0);
#pragma unroll
  for (int i = 1; i < kPackSize; ++i) best.consider_later(element(i));
  return best;
}

// Returns the best of the elements of a segment that fall to one member of a group.
__device__ __forceinline__ Found<u16> scan_segment(const Bits* first, int length, int member,
                                                   int group, Flip flip) {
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
      const int position = start + i * apart;
      if (position <= last_pack) packs[i] = Pack<Bits>::load(packs_from + kDirection * position);
    }
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      const int position = start + i * apart;
      if (position <= last_pack)
        best.consider_later(scan_pack(packs[i], flip).relocate<u16>(position));
    }
  }

#pragma unroll 1
  for (int loose = member; loose < length - middle; loose += group) {
    const int position = loose < head ? loose : loose + middle;
    best.consider(Found<u16>::of(__ldg(first + kDirection * position), position, flip));
  }
  return best;
}

extern "C" __global__ void __launch_bounds__(kMostThreads, 1)
    rows(const Memory memory, const Job job, const Tiling tiling) {
  const Search search{memory, job};
  const Team team{0, u32(tiling.team_bits)};
  const auto [tile, split] = job.splits.divide(blockIdx.x);
  const Count output = Count(tile) * team.teams_in_block() + team.slot();
  const bool has_output = output < Count(job.outputs);

  auto best = Partial::nothing();
  if (has_output) {
    const u8* elements = search.first_element(output);
    const u32 group_bits = tiling.group_bits, group = 1u << group_bits;
    const u32 groups = team.size() >> group_bits;
    for (Count segment = split * groups + (team.member() >> group_bits);
         segment < Count(tiling.segment_count); segment += u32(job.splits.value) * groups) {
      const u8* first = elements + tiling.segments.offset(segment, kFirstByte);
      const Count left = tiling.run_length - tiling.segments.offset(segment, kFirstInRun);
      const auto found = scan_segment(reinterpret_cast<const Bits*>(first),
                                      lesser<Count>(left, tiling.segment_length),
                                      threadIdx.x & (group - 1), group, search.flip());
      best.consider(
          found.relocate<Count>(tiling.segments.offset(segment, kFirstPosition), tiling.run_step));
    }
  }

  best = team.fold<1, kMostThreads / kLanes>(best);
  if (has_output && team.member() == 0) search.submit(output, split, best);
  search.combine_if_last();
}

}  // namespace cupyprims::detail
