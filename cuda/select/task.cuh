// What the three kernels for long rows share. A task is one pick in one row.
//
// bracket.cu guesses from a sample where the pick lies. sieve.cu reads the row, and keeps what is
// inside the guess as candidates. settle.cu searches those, or the row if the guess was wrong.
#pragma once

#include "select/split.cuh"

namespace cupyprims::detail {

// Positions let the bracket cut through a run of equal keys. After that they matter only to a goal
// that returns indices, so the other goals keep just the key of each candidate.
using Candidate = Choose<kHasIndices, Entry, WideKey>;
using StoredCandidate = Choose<kHasIndices, Entry, Key>;

__device__ __forceinline__ Candidate candidate_of(Entry entry) {
  return kHasIndices ? entry : key_in(entry);
}

__device__ __forceinline__ Entry entry_of(Candidate candidate) {
  return kHasIndices ? candidate : entry_of(candidate, 0);
}

struct alignas(128) Progress {
  Bracket bracket;
  Cursors sieved, settled;
  u64 least_gap_flipped, greatest_gap;  // of a statistic; see Neighbours
  u32 arrivals;
};

static_assert(sizeof(Progress) == 128);

// The header of one round of a search that several blocks share. The bins' totals follow it.
struct alignas(16) Round {
  u32 parts_drawn, parts_done;
};

struct Memory : Arrays {
  Progress* progress;
  uint4* rounds;
  StoredCandidate* candidates;
};

// With segments, `sample_bits` is the most that a task takes, `capacity` is shared by all the tasks
// of one pick, and `tiles` are those of one part.
struct Sizes {
  u64 sample_bits;
  u64 capacity;                  // for candidates, in each task
  u64 round_packs;               // the 16-byte units of all of a task's rounds
  Divisor<u32> tiles;            // of the sieve, in a row
  Divisor<u32> blocks_per_task;  // the most that settle.cu uses
  u64 least_part_size;           // it uses a block for each so many elements

  // Only for segments.
  u64 least_sample_bits, sample_spacing;
  u64 capacity_shift;  // a task has room for its length, shifted by this
};

struct Task {
  const Row row;
  const u32 pick;
  Progress& progress;
  uint4* const rounds;
  StoredCandidate* const candidates;
  const u64 capacity;

  static __device__ __forceinline__ Task of(const Memory& memory, const Job& job,
                                            const Sizes& sizes, u32 row, u32 pick) {
    const u64 number = row * job.pick_count.value + pick;
    return {Row(memory, job, row),
            pick,
            memory.progress[number],
            memory.rounds + number * sizes.round_packs,
            memory.candidates + number * sizes.capacity,
            sizes.capacity};
  }

  static __device__ __forceinline__ Task of(const Memory& memory, const Job& job,
                                            const Sizes& sizes, const Part& part, u32 pick) {
    const u64 number = part.row * job.pick_count.value + pick;
    const u64 first_candidate = pick * sizes.capacity + (part.span.start >> sizes.capacity_shift);
    return {Row(memory, job, part.segment, part.span),
            pick,
            memory.progress[number],
            memory.rounds + number * sizes.round_packs,
            memory.candidates + first_candidate,
            part.span.length >> sizes.capacity_shift};
  }
};

// Splits a task's or a block's number into the rest and the pick, which varies fastest.
__device__ __forceinline__ Divisor<u32>::Division without_pick(const Job& job, u32 number) {
  return kMostPicks > 1 ? job.pick_count.divide(number) : Divisor<u32>::Division{number, 0};
}

// For segments: calls `visit(number, pick)` for the block's share of `count` segments, parts or
// tiles, each with every pick.
template <class Visit>
__device__ __forceinline__ void for_each_with_pick(const Job& job, u32 count, Visit visit) {
  for (u32 i = blockIdx.x; i < count * u32(job.pick_count.value); i += gridDim.x) {
    const auto [number, pick] = without_pick(job, i);
    visit(number, pick);
  }
}

}  // namespace cupyprims::detail
