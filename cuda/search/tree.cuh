// A search tree over each sorted row, in which a step costs one sector and resolves several bits.
//
// The last level holds the row's keys. Each level before it holds the last key of every node of the
// next. The first level, the top, is short enough for shared memory. A row that is itself so short
// is the top, and needs no tree in global memory.
//
// Parameters: those of job.cuh; kNodeBits.
#pragma once

#include "search/job.cuh"

namespace cupyprims::detail {

constexpr u32 kNodeSize = 1 << kNodeBits;

struct Tree {
  Key* keys;           // each row's levels, from the top down
  u64 size;            // of all the levels of one row
  u64 top_size;        // whole nodes, if there are other levels
  u64 top_bits;        // enough to number the keys of the top
  u64 depth;           // the levels below the top
  Divisor<u32> parts;  // the blocks that share a row
};

}  // namespace cupyprims::detail
