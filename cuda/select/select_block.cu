// Selects in rows or segments that fit in shared memory, a block for each. Every row is read once.
//
// Parameters: those of job.cuh and search.cuh; kItems (loads in flight for each thread),
// kReadsWords (of narrow keys), kBlocksPerSm and kMostSorted.
#include "select/split.cuh"
#include "select/staged_row.cuh"
#include "select/statistics.cuh"

namespace cupyprims::detail {

__device__ __forceinline__ void write_statistics(const Row& row, const StagedRow& staged,
                                                 const Job& job) {
  const u32 nans = kSkipsNans ? staged.count_nans() : staged.has_nans();
  for (u32 i = 0; i < (kMostPicks > 1 ? job.pick_count.value : 1); ++i) {
    const auto [pick, is_nan] = Target::of(job.picks[i], row.length, nans);
    const auto [at_rank, next] = is_nan ? Neighbours{} : staged.neighbours_at(pick.rank);
    if (threadIdx.x == 0) {
      row.value<Result>(i) =
          is_nan ? quiet_nan() : statistic(pick, row.bits_of(at_rank), row.bits_of(next));
    }
  }
}

__device__ __forceinline__ void write_split(const Row& row, const StagedRow& staged, u32 rank,
                                            Cursors& cursors) {
  const auto search =
      kHasIndices ? staged.search_entries(rank) : as_entries(staged.search_keys(rank));
  const auto entries = source_of<kThreads, kItems>(
      staged.keys, row.length, [](WideKey key, u64 index) { return entry_of(key, index); });
  entries.for_each_tile(0, 1,
                        [&](u64 start) { split_at(row, entries, start, search, rank, cursors); });
}

__device__ __forceinline__ void write_sorted_top(const Row& row, const StagedRow& staged, u32 k,
                                                 Cursors& cursors) {
  __shared__ Entry top[kMostSorted];
  const auto gather_up_to = [&](Entry last, Position& cursor) {
    staged.for_each(
        [&](WideKey key, u32 index) {
          if (entry_of(key, index) > last) return;
          const Position slot = atomicAdd(&cursor, Position(1));
          if (slot < kMostSorted) top[slot] = entry_of(key, index);
        },
        kReadsWords ? key_in(last) : kAllOnes<WideKey>);
    __syncthreads();
    return u32(cursor);
  };

  // A small k needs no search of the row. The kth least of the threads' minima bounds the top k,
  // and unless many keys tie, few others lie within that bound.
  u32 count = kAllOnes<u32>;
  if (2 * k <= lesser<u32>(kThreads, kMostSorted)) {
    const auto bound = staged.search_minima(k - 1);
    if (bound.count - bound.rank <= k) {
      count = gather_up_to(entry_of(bound.high, row.length - 1), cursors.of[kInside]);
    }
  }
  if (count > kMostSorted) {
    count = gather_up_to(staged.search_entries(k - 1).high, cursors.of[kBelow]);
  }
  write_in_order(row, top, count, k);
}

__device__ __forceinline__ void select_in(const Row& row, const Job& job) {
  extern __shared__ uint4 dynamic_shared[];
  __shared__ Searcher searcher;
  __shared__ Cursors cursors;
  if (threadIdx.x == 0) cursors = {};

  if (threadIdx.x == 0) prefetch_to_l2(row.keys, row.length);
  const StagedRow staged(
      row, row.length, searcher, dynamic_shared,
      [&](u64 position) { return __ldg(row.keys + position); }, kReadsWords);
  const u32 rank = pick_among(job.picks[0], row.length).rank;
  if constexpr (kIsStatistic) {
    write_statistics(row, staged, job);
  } else if constexpr (kTakesSegments) {
    write_sorted_top(row, staged, lesser<u32>(rank + 1, row.length), cursors);
    for (u32 i = row.length + threadIdx.x; i <= rank; i += kThreads) row.write_missing(i);
  } else if (kGoal == Goal::kTop && job.sorts_top) {
    write_sorted_top(row, staged, rank + 1, cursors);
  } else {
    write_split(row, staged, rank, cursors);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    select_block(const Arrays memory, const __grid_constant__ Job job) {
  if constexpr (kTakesSegments) {
    job.listed.for_each_segment([&](u64 segment, Span span) {
      select_in(Row(memory, job, segment, span), job);
      __syncthreads();
    });
  } else {
    select_in(Row(memory, job, blockIdx.x), job);
  }
}

}  // namespace cupyprims::detail
