// Finishes each task: checks the bracket against the sieve's exact counts, searches the candidates
// if it holds and else the whole row, and writes the results.
//
// How many rounds a search takes depends on the data, so they all run in this one launch. Several
// blocks share the counting, and each block then narrows its own copy of the search.
//
// Parameters: those of job.cuh and search.cuh; kBytes (in flight for each thread), kBlocksPerSm and
// kMostSorted.
#include "select/search.cuh"
#include "select/statistics.cuh"
#include "select/task.cuh"

namespace cupyprims::detail {

// Returns the totals of a round, to which each part adds `count(part)`. Blocks draw parts until
// none is left, so each waits only for blocks that are running, however few of the task's blocks
// are resident.
template <class CountPart>
__device__ __forceinline__ Counts<Position> count_together(Round& round, u32 parts,
                                                           CountPart count) {
  __shared__ u32 drawn;
  auto& totals = reinterpret_cast<Counts<Position>*>(&round + 1)[threadIdx.x];
  for (;;) {
    if (threadIdx.x == 0) drawn = atomicAdd(&round.parts_drawn, 1u);
    __syncthreads();
    if (drawn >= parts) break;
    const Counts<u32> counts = count(drawn);
#pragma unroll
    for (int i = 0; i < kBinsPerThread; ++i) {
      if (counts.of[i]) atomicAdd(&totals.of[i], Position(counts.of[i]));
    }
    arrives_last(&round.parts_done, parts);
  }
  if (threadIdx.x == 0) {
    while (load_relaxed(&round.parts_done) < parts) continue;
    __threadfence();
  }
  __syncthreads();
  return totals;
}

// The sieve and the last split leave the top k in any order.
__device__ __forceinline__ void sort_top(const Row& row, u32 k) {
  __shared__ Entry top[kMostSorted];
  for (u32 i = threadIdx.x; i < k; i += kThreads) {
    top[i] = row.entry_at(row.value(i), row.index(i));
  }
  __syncthreads();
  write_in_order(row, top, k, k);
}

// One block's part in a task.
class TaskBlock {
 public:
  __device__ __forceinline__ TaskBlock(const Task& task, const Job& job, const Sizes& sizes,
                                       Pick pick, u32 number, u64 blocks, Searcher& searcher)
      : task_(task),
        job_(job),
        sizes_(sizes),
        pick_(pick),
        number_(number),
        blocks_(blocks),
        searcher_(searcher) {}

  // `done` counts the entries that are not in the source, and are in the results already.
  template <class T, class EntryOf>
  __device__ __forceinline__ void settle(const T* elements, Position count, Bracket bracket,
                                         Cursors done, EntryOf entry_at) {
    parts_ = u32(lesser<u64>(blocks_, count / Position(sizes_.least_part_size) + 1));
    if (number_ >= parts_) return;
    searcher_.reset();
    __syncthreads();

    const auto source = source_of<kThreads, kBytes / sizeof(Widened<T>)>(elements, count, entry_at);
    const Search<Candidate> all{candidate_of(bracket.low), candidate_of(bracket.high),
                                Position(pick_.rank - done.of[kBelow]), count};
    Round* round = reinterpret_cast<Round*>(task_.rounds);
    const auto search = searcher_.narrow(all, [&](auto bins) {
      const auto count_part = [&](u32 part) {
        source.for_each_value(part, parts_, [&](Entry entry) { bins.count(candidate_of(entry)); });
        return searcher_.take_counts();
      };
      if (parts_ == 1) return widened(count_part(0));
      Round& shared_round = *round;
      round += 1 + kBins * sizeof(Position) / sizeof(Round);
      return count_together(shared_round, parts_, count_part);
    });
    if constexpr (kIsStatistic) {
      write_statistic(source, search);
    } else if constexpr (kGoal == Goal::kPartition) {
      write_split(source, as_entries(search), done);
    } else {
      write_split(source, search, done);
    }
  }

 private:
  static __device__ __forceinline__ Counts<Position> widened(const Counts<u32>& counts) {
    Counts<Position> wide;
#pragma unroll
    for (int i = 0; i < kBinsPerThread; ++i) wide.of[i] = counts.of[i];
    return wide;
  }

  template <class Keys, class KeySearch>
  __device__ __forceinline__ void write_statistic(const Keys& source, KeySearch search) const {
    if (!search.is_cut()) {  // the rank and the next lie among equal keys
      if (number_ == 0) write_result({WideKey(search.high), WideKey(search.high)});
      return;
    }
    Extent own;
    source.for_each_value(number_, parts_,
                          [&](Entry entry) { own.include(search.high - key_in(entry)); });
    Extent gaps = own.of_block();
    Progress& progress = task_.progress;
    if (parts_ > 1) {
      if (threadIdx.x == 0) {
        atomicMax(&progress.least_gap_flipped, u64(~gaps.least));
        atomicMax(&progress.greatest_gap, u64(gaps.greatest));
      }
      if (!is_last()) return;
      gaps = {WideKey(~progress.least_gap_flipped), WideKey(progress.greatest_gap)};
    }
    write_result(Neighbours::of(search, gaps));
  }

  __device__ __forceinline__ void write_result(Neighbours keys) const {
    if (const Row& row = task_.row; threadIdx.x == 0) {
      row.value<Result>(task_.pick) =
          statistic(pick_, row.bits_of(keys.at_rank), row.bits_of(keys.next));
    }
  }

  template <class Entries, class EntrySearch>
  __device__ __forceinline__ void write_split(const Entries& source, EntrySearch search,
                                              Cursors done) const {
    Progress& progress = task_.progress;
    source.for_each_tile(number_, parts_, [&](u64 start) {
      split_at(task_.row, source, start, search, Position(pick_.rank), progress.settled, done);
    });
    if (kGoal == Goal::kTop && (kTakesSegments || job_.sorts_top) && is_last())
      sort_top(task_.row, pick_.rank + 1);
  }

  // Returns whether the task's other blocks are done. Their writes can then be seen.
  __device__ __forceinline__ bool is_last() const {
    return parts_ > 1 ? arrives_last(&task_.progress.arrivals, parts_) : __syncthreads_or(true);
  }

  const Task& task_;
  const Job& job_;
  const Sizes& sizes_;
  const Pick pick_;
  const u32 number_;
  const u64 blocks_;
  Searcher& searcher_;
  u32 parts_;
};

// The block is one of `blocks` that the task may use.
__device__ __forceinline__ void settle_task(const Task& task, const Job& job, const Sizes& sizes,
                                            u32 block_number, u64 blocks) {
  __shared__ Searcher searcher;
  const Row& row = task.row;
  const Cursors sieved = task.progress.sieved;
  const auto [pick, is_nan] = Target::of(job.picks[task.pick], row.length, sieved.of[kAbove]);
  if (is_nan) {
    if (block_number == 0 && threadIdx.x == 0) row.value<Result>(task.pick) = quiet_nan();
    return;
  }

  TaskBlock block(task, job, sizes, pick, block_number, blocks, searcher);
  const Position below = sieved.of[kBelow], inside = sieved.of[kInside];
  if (below <= pick.rank && pick.rank + pick.needs_next() < below + inside &&
      inside <= task.capacity) {
    block.settle(task.candidates, inside, task.progress.bracket, sieved,
                 [](Candidate candidate, u64) { return entry_of(candidate); });
  } else {
    block.settle(row.keys, row.length, {0, entry_of(kAllOnes<Key>, row.length)}, {},
                 [&](Key bits, u64 position) { return row.entry_at(bits, position); });
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    settle(const Memory memory, const __grid_constant__ Job job,
           const __grid_constant__ Sizes sizes) {
  if constexpr (kTakesSegments) {
    const Survey& survey = *job.listed.survey;
    for_each_with_pick(job, survey.parts(), [&](u32 number, u32 pick) {
      const Part part = survey.tables.parts[number];
      const u64 blocks = lesser<u64>(survey.parts_in(part.span), sizes.blocks_per_task.value);
      if (part.number >= blocks) return;
      settle_task(Task::of(memory, job, sizes, part, pick), job, sizes, part.number, blocks);
    });
  } else {
    const auto [task_number, block] = sizes.blocks_per_task.divide(blockIdx.x);
    const auto [row, pick] = without_pick(job, task_number);
    settle_task(Task::of(memory, job, sizes, row, pick), job, sizes, block,
                sizes.blocks_per_task.value);
  }
}

}  // namespace cupyprims::detail
