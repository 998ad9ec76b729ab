// Joins the keys of adjacent columns into words that order as those parts of the rows do.
//
// Parameters: Dtype (of at most eight bytes); kThreads.
#include "common/axes.cuh"
#include "common/keys.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;

struct Memory {
  const Map::Key* rows;  // both are contiguous
  u64* words;
};

struct Job {
  u64 word_count, columns;
  Divisor<u64> words_in_row;
  u64 columns_in_word, key_bits;
};

extern "C" __global__ void __launch_bounds__(kThreads)
    pack_columns(const Memory memory, const Job job) {
  const u64 number = u64(blockIdx.x) * kThreads + threadIdx.x;
  if (number >= job.word_count) return;
  const auto [row, part] = job.words_in_row.divide(number);
  const u64 first = part * job.columns_in_word;

  u64 word = 0;
  for (u64 column = first; column < lesser(first + job.columns_in_word, job.columns); ++column) {
    const auto key = Map::encode(memory.rows[row * job.columns + column], 0);
    word = word << job.key_bits | Map::merge_ties(key);
  }
  memory.words[number] = word;
}

}  // namespace cupyprims::detail
