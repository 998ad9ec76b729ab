// Guesses a bracket around each task's pick from a sample of its row, and resets the task.
//
// Parameters: those of job.cuh and search.cuh; kItems; kDeviations (of the pick's rank in a random
// sample, that the bracket leaves on each side).
#include "common/scramble.cuh"
#include "select/staged_row.cuh"
#include "select/task.cuh"

namespace cupyprims::detail {

constexpr float kStrays = 9;  // the chance to miss this many expected keys is 1 in 8,000

extern "C" __global__ void __launch_bounds__(kThreads)
    bracket(const Memory memory, const __grid_constant__ Job job, const Sizes sizes) {
  extern __shared__ uint4 dynamic_shared[];
  __shared__ Searcher searcher;
  const auto [row_number, pick] = without_pick(job, blockIdx.x);
  const Task task = Task::of(memory, job, sizes, row_number, pick);
  const Row& row = task.row;
  for (u32 i = threadIdx.x; i < sizes.round_packs; i += kThreads) task.rounds[i] = {};

  // Sample one key from each stretch, at an irregular position so that periodic data cannot fool
  // it.
  const u32 samples = 1u << sizes.sample_bits;
  const auto position_of = [&](u64 index) {
    const u64 fraction = (index << 32 | scrambled(u32(index))) << (32 - sizes.sample_bits);
    return Position(__umul64hi(fraction, row.length));
  };
  const StagedRow sample(row, samples, searcher, dynamic_shared,
                         [&](u64 index) { return __ldg(row.keys + position_of(index)); });

  const float centre = kGoal == Goal::kNanMedian
                           ? 0.5f * (samples - sample.count_nans())
                           : float(job.picks[pick].rank) / row.length * samples;
  // If the sample is in order the row probably is too, apart from stray keys so rare that the
  // sample met none. The bracket then only has to allow for those.
  const float variance =
      lesser(centre * (1 - centre / samples), sample.is_in_order() ? kStrays : centre);
  const float margin = kDeviations * sqrtf(variance) + 2;
  const auto cut_at = [&](float rank) {
    const Entry cut = sample.search_entries(u32(rank)).high;
    return entry_of(key_in(cut), position_of(Position(cut)));
  };
  const Entry low = centre - margin < 0 ? 0 : cut_at(centre - margin);
  const Entry high =
      centre + margin >= samples ? entry_of(kAllOnes<Key>, row.length) : cut_at(centre + margin);
  if (threadIdx.x == 0) task.progress = {{low, high}};
}

}  // namespace cupyprims::detail
