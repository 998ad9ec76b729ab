// Makes long rows on an outer axis contiguous, and takes their results back.
//
// Parameters: those of copy.cuh.
#include "rows/copy.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    copy_rows(const Memory memory, const Job job) {
  copy_tile(memory, job, [](Piece piece) { return piece; });
}

}  // namespace cupyprims::detail
