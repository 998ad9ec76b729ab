// Fills the set of set.cuh: a thread for each member.
//
// A plain read comes before each atomic, because those queue up where a member repeats.
//
// Parameters: those of set.cuh; kThreads.
#include "common/ptx.cuh"
#include "search/set.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    build_set(const Memory memory, const Job job) {
  const u64 number = u64(blockIdx.x) * kThreads + threadIdx.x;
  if (number >= job.members) return;
  const Set set(memory, job);
  const Key offset = key_of<Stored>(memory.members[number]) - set.least;
  if (offset > set.span) return;  // a NaN

  const auto [word, mask] = set.bits_for(offset);
  const bool is_new = (load_relaxed(memory.bitmap + word) & mask) != mask;
  if (is_new) atomicOr(memory.bitmap + word, mask);
  if (set.is_exact || offset == 0) return;
  for (u32 slot = set.first_slot(offset);; slot = set.slot_after(slot)) {
    Key held = is_new ? 0 : load_relaxed(memory.table + slot);
    if (held == 0) held = atomicCAS(memory.table + slot, Key(0), offset);
    if (held == 0 || held == offset) return;
  }
}

}  // namespace cupyprims::detail
