// Copies pieces of an array one after another: a thread for each element of the result.
//
// Parameters: Element; kThreads.
#include "common/types.cuh"

#include "parameters"

namespace cupyprims::detail {

struct Piece {
  u64 offset;       // in the result
  u64 first, last;  // in the source. The last element repeats up to the next piece's offset.
};

struct Memory {
  const Element* source;
  const Piece* pieces;
  Element* result;
  u64 piece_count, size;
};

extern "C" __global__ void __launch_bounds__(kThreads) join_pieces(const Memory memory) {
  const u64 i = u64(blockIdx.x) * kThreads + threadIdx.x;
  if (i >= memory.size) return;
  const Piece* piece = memory.pieces;  // becomes the last that starts at i or before
  for (u64 count = memory.piece_count; count > 1; count -= count / 2) {
    if (piece[count / 2].offset <= i) piece += count / 2;
  }
  memory.result[i] = memory.source[lesser(piece->first + (i - piece->offset), piece->last)];
}

}  // namespace cupyprims::detail
