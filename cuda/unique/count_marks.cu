// Counts heads that another kernel has marked; see table.cuh.
//
// Parameters: those of job.cuh.
#include "unique/job.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads) count_marks(const Marks<u8> marks) {
  count_heads(marks, marks.own_word());
}

}  // namespace cupyprims::detail
