// Copies a window an element at a time: any strides, steps and alignment.
//
// Parameters: those of window.cuh; kThreads; kItems, for each thread.
#include "border/window.cuh"

namespace cupyprims::detail {

extern "C" __global__ void __launch_bounds__(kThreads)
    elements(const Unit* array, Element* result, const Window window, const __grid_constant__ Fill fill) {
  const Count first = Count(blockIdx.x) * (kThreads * kItems) + threadIdx.x;
  copy_elements<kItems>(
      result, window.size, [&](int i) { return first + i * kThreads; },
      [&](Count number) { return read(array, fill, window.source(window.place(number))); });
}

}  // namespace cupyprims::detail
