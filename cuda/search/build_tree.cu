// Writes the levels of tree.cuh: a thread for each key of the last, which it also passes upwards.
//
// Parameters: those of tree.cuh; kThreads.
#include "search/tree.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    build_tree(const Memory memory, const __grid_constant__ Job job, const Tree tree) {
  const auto [row_number, part] = tree.parts.divide(blockIdx.x);
  u64 size = tree.top_size << tree.depth * kNodeBits, index = u64(part) * kThreads + threadIdx.x;
  if (index >= size) return;
  const Key key = SortedRow(memory, job, row_number).key_at(Position(index));

  Key* level = tree.keys + (row_number + 1) * tree.size - size;
  level[index] = key;
  while (size > tree.top_size && index % kNodeSize == kNodeSize - 1) {
    size /= kNodeSize, index /= kNodeSize, level -= size;
    level[index] = key;
  }
}

}  // namespace cupyprims::detail
