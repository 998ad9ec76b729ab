// Guesses a bracket around each task's pick from a sample of its row, and resets the task.
//
// Parameters: those of job.cuh and search.cuh; kItems; kDeviations (of the pick's rank in a random
// sample, that the bracket leaves on each side).
#include "common/scramble.cuh"
#include "select/picks.cuh"
#include "select/staged_row.cuh"
#include "select/task.cuh"

namespace cupyprims::detail {

constexpr float kStrays = 9;  // the chance to miss this many expected keys is 1 in 8,000

__device__ __forceinline__ void guess(const Task& task, const Job& job, const Sizes& sizes,
                                      u32 sample_bits) {
  extern __shared__ uint4 dynamic_shared[];
  __shared__ Searcher searcher;
  const Row& row = task.row;
  for (u32 i = threadIdx.x; i < sizes.round_packs; i += kThreads) task.rounds[i] = {};

  // Sample one key from each stretch, at an irregular position so that periodic data cannot fool
  // it.
  const u32 samples = 1u << sample_bits;
  const auto position_of = [&](u64 index) {
    const u64 fraction = (index << 32 | scrambled(u32(index))) << (32 - sample_bits);
    return Position(__umul64hi(fraction, row.length));
  };
  const StagedRow sample(row, samples, searcher, dynamic_shared,
                         [&](u64 index) { return __ldg(row.keys + position_of(index)); });

  const float share = float(pick_among(job.picks[task.pick], row.length).rank) / row.length;
  const float centre = share * (kSkipsNans ? samples - sample.count_nans() : samples);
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

extern "C" __global__ void __launch_bounds__(kThreads)
    bracket(const Memory memory, const __grid_constant__ Job job, const Sizes sizes) {
  if constexpr (kTakesSegments) {
    const Survey& survey = *job.listed.survey;
    for_each_with_pick(job, survey.count(0), [&](u32 row, u32 pick) {
      const Part part = survey.tables.parts[survey.tables.lists[0].entries[row]];
      const u64 wanted_bits = 64 - leading_zeros(part.span.length / sizes.sample_spacing);
      const u32 bits = lesser(greater(wanted_bits, sizes.least_sample_bits), sizes.sample_bits);
      guess(Task::of(memory, job, sizes, part, pick), job, sizes, bits);
    });
  } else {
    const auto [row, pick] = without_pick(job, blockIdx.x);
    guess(Task::of(memory, job, sizes, row, pick), job, sizes, sizes.sample_bits);
  }
}

}  // namespace cupyprims::detail
