// Takes the ranks of packed rows back to an outer axis. They come as codes, which are half the
// size.
//
// Parameters: those of rows/copy.cuh, whose Piece is a code.
#include "common/rank_rule.cuh"
#include "rows/copy.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    unpack_ranks(const Memory memory, const Job job, const RankRule rule) {
  copy_tile(memory, job, [&](Piece code) { return rule.bits_of(code); });
}

}  // namespace cupyprims::detail
