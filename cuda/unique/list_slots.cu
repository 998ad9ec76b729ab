// Lists the values of table.cuh that occur, and writes the directory.
//
// Parameters: those of job.cuh and table.cuh.
#include "unique/job.cuh"
#include "unique/table.cuh"

namespace cupyprims::detail {

// Each may be null.
struct Results {
  Bits* values;
  u64* counts;  // these are only cleared here
};

extern "C" __global__ void __launch_bounds__(kThreads)
    list_slots(const Marks<u8> marks, const Table table, const Results results) {
  const Heads heads = Heads::counted(marks.own_word());
  const u32 first = u32(marks.starts[blockIdx.x]), word = blockIdx.x * kThreads + threadIdx.x;
  Entry& entry = table.directory[word / 2];
  entry.occur[word % 2] = heads.word;
  if (word % 2 == 0) entry.before = first + heads.before;

  heads.for_each_step([&](u32 step, bool occurs, u32 through) {
    const u32 place = first + through - 1;
    if (occurs && results.values)
      results.values[place] = Bits(table.least + marks.position_in(step));
    if (occurs && results.counts) results.counts[place] = 0;
  });
}

}  // namespace cupyprims::detail
