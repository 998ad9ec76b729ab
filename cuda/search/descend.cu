// Answers many queries from the tree of tree.cuh. Each thread takes several down it side by side,
// so that their loads overlap.
//
// A block keeps the top as a binary heap in shared memory. The keys of one step then lie together,
// and the first six steps have no bank conflicts. Queries and results are streamed past the caches,
// which are left to the tree.
//
// Parameters: those of tree.cuh; kThreads, kItems and kBlocksPerSm.
#include "common/access.cuh"
#include "search/tree.cuh"

namespace cupyprims::detail {

struct Node {
  Key keys[kNodeSize];

  // The search would not have come here if the last key were below the bound.
  __device__ __forceinline__ u32 count_below(Key bound) const {
    u32 count = 0;
#pragma unroll
    for (u32 i = 0; i + 1 < kNodeSize; ++i) count += keys[i] < bound;
    return count;
  }
};

// The heap's root is its element 1. The last key of the top is never needed.
__device__ __forceinline__ void stage_top(Key* heap, const SortedRow& row, const Tree& tree,
                                          const Key* top) {
  const u32 size = 1u << tree.top_bits, last = u32(tree.top_size) - 1;
#pragma unroll 4
  for (u32 i = threadIdx.x; i + 1 < size; i += kThreads) {
    heap[(size + i + 1) >> __ffs(i + 1)] = tree.depth ? top[lesser(i, last)] : row.key_at(i);
  }
  __syncthreads();
}

__device__ __forceinline__ void search_top(const Key* heap, u32 steps, const Key (&bounds)[kItems],
                                           Position (&found)[kItems]) {
  u32 nodes[kItems];
#pragma unroll
  for (u32& node : nodes) node = 1;
  for (u32 step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) nodes[i] = 2 * nodes[i] + (heap[nodes[i]] < bounds[i]);
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) found[i] = nodes[i] - (1u << steps);
}

// Returns the last level.
__device__ __forceinline__ const Key* search_levels(const Key* level, const Tree& tree,
                                                    const Key (&bounds)[kItems],
                                                    Position (&found)[kItems]) {
  for (u32 depth = 0; depth < u32(tree.depth); ++depth) {
    level += tree.top_size << depth * kNodeBits;
    Node nodes[kItems];
#pragma unroll
    for (int i = 0; i < kItems; ++i)
      nodes[i] = load_aligned<Node, 16>(level + found[i] * kNodeSize);
#pragma unroll
    for (int i = 0; i < kItems; ++i)
      found[i] = found[i] * kNodeSize + nodes[i].count_below(bounds[i]);
  }
  return level;
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    descend(const Memory memory, const __grid_constant__ Job job, const Tree tree) {
  extern __shared__ uint4 dynamic_shared[];
  Key* const heap = reinterpret_cast<Key*>(dynamic_shared);
  const auto [row_number, part] = tree.parts.divide(blockIdx.x);
  const SortedRow row(memory, job, row_number);
  const Key* const top = tree.keys + row_number * tree.size;
  stage_top(heap, row, tree, top);

  constexpr u64 kTile = kThreads * kItems;
  const u64 start = row_number * job.queries_in_row.value, end = start + job.queries_in_row.value;
  for (u64 first = start + part * kTile + threadIdx.x; first < end;
       first += tree.parts.value * kTile) {
    const u32 left = u32(lesser(end - first, kTile));
    ElementOf<Asked> elements[kItems] = {};
#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      if (i * kThreads < left) elements[i] = __ldcs(memory.queries + first + i * kThreads);
    }
    Key queries[kItems], bounds[kItems];
#pragma unroll
    for (u32 i = 0; i < kItems; ++i)
      bounds[i] = row.bound_for(queries[i] = key_of<Asked>(elements[i]));

    Position found[kItems];
    search_top(heap, u32(tree.top_bits), bounds, found);
    const Key* const keys = search_levels(top, tree, bounds, found);

#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      const auto key_found = [&] { return tree.depth ? keys[found[i]] : row.key_at(found[i]); };
      const Result result = row.result_for(queries[i], found[i], key_found);
      if (i * kThreads < left) __stcs(memory.results + first + i * kThreads, result);
    }
  }
}

}  // namespace cupyprims::detail
