// Where the tiles of segments.cuh begin.
#pragma once

#include "rows/offsets.cuh"

namespace cupyprims::detail {

struct alignas(16) Cut {
  u64 segment;  // how many segments end before it
  u64 element;  // no elements outside the segments lie between two cuts
};

}  // namespace cupyprims::detail
