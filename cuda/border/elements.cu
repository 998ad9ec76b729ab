// Copies a window an element at a time: any strides, steps and alignment, and rows of any length.
//
// Finding an element's source costs far more than moving it. So a thread takes a strand of
// elements, evenly spaced along one axis, and finds its place on the other axes once. Neighbouring
// threads take neighbouring elements of the result.
//
// Parameters: those of window.cuh; kThreads; kItems in a strand, which lies along axis kAlong.
#include "border/window.cuh"

namespace cupyprims::detail {

struct Job {
  Window strands;  // the window, but with a place for each strand along kAlong
  u64 extent;      // the window's own, along kAlong
  u64 spacing;     // of a strand's elements: a power of two, and that many strands interleave
  u64 result_step;
};

extern "C" __global__ void __launch_bounds__(kThreads)
    elements(const Unit* array, Element* result, const Job job, const __grid_constant__ Fill fill) {
  const Window& window = job.strands;
  const Window::Axis& axis = window.axes[kAlong];
  const Count strand = Count(blockIdx.x) * kThreads + threadIdx.x;
  if (strand >= Count(window.size)) return;

  // Find the first element.
  const Count extent = job.extent, spacing = job.spacing;
  Place place = window.place(strand);
  place.at[kAlong] += (place.at[kAlong] & -spacing) * (kItems - 1);
  Count number = 0;
#pragma unroll
  for (int i = 0; i < kRank; ++i) {
    number = number * (i == kAlong ? extent : Count(window.axes[i].extent.value)) + place.at[i];
  }
  const Count first = place.at[kAlong];
  const Source across = window.source<kAlong>(place);
  const auto source = [&](int i) { return axis.moved(across, first + i * spacing); };
  const auto exists = [&](int i) { return Index(i * spacing) < Index(extent - first); };

  // Load them all before storing any. Most strands meet no edge, and are evenly spaced in memory.
  Element items[kItems];
  const Heading heading =
      exists(kItems - 1) ? axis.heading(first, (kItems - 1) * spacing) : kBroken;
  if (heading == kBroken) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (exists(i)) items[i] = read(array, fill, source(i));
    }
  } else if (source(0).is_fill()) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) items[i] = fill.element(source(kConstants ? 0 : i));
  } else {
    const Unit* from = array + source(0).offset;
    const Index step = Count(heading) * spacing * Count(axis.step) * Count(axis.stride);
#pragma unroll
    for (int i = 0; i < kItems; ++i, from += step) items[i] = load(from);
  }

  Element* to = result + number;
#pragma unroll
  for (int i = 0; i < kItems; ++i, to += job.result_step) {
    if (exists(i)) *to = items[i];
  }
}

}  // namespace cupyprims::detail
