// Fills the hash table of slots.cuh: a thread for each label of the index. Of several places that
// name one label, any may become its slot.
//
// Parameters: kThreads.
#include "label/slots.cuh"

#include "parameters"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads) hash_index(const Index index) {
  const u32 slot = blockIdx.x * kThreads + threadIdx.x;
  if (slot >= index.count) return;
  const u64 label = index.labels[slot];
  if (label != index.labels[0] + slot) *index.has_gaps = 1;
  for (u32 place = index.hash(label);; place = index.after(place)) {
    const u32 taken = atomicCAS(index.table + place, 0u, slot + 1);
    if (taken == 0 || index.labels[taken - 1] == label) return;
  }
}

}  // namespace cupyprims::detail
