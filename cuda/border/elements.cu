// Copies a window an element at a time: any strides, steps and alignment, and rows of any length.
//
// Finding an element's source costs far more than moving it. So a thread takes a strand of
// elements, evenly spaced along one axis, and works out the other axes only once. Neighbouring
// strands hold neighbouring elements of the result. A thread takes enough narrow ones to store
// whole words.
//
// Parameters: those of job.cuh; kThreads; kStrands, for each thread; kItems in a strand, which
// lies along axis kAlong.
#include "border/job.cuh"

namespace cupyprims::detail {

static_assert(kStrands == 1 || kStrands * sizeof(Element) == 4);

struct Job {
  Window strands;  // the window, but with one index for each strand along kAlong
  u64 extent;      // the window's own, along kAlong
  u64 spacing;     // of a strand's elements: a power of two, and that many strands interleave
  u64 result_step;
};

struct Strand {
  Count number;     // of its first element in the result
  Index remaining;  // elements from that one to the end of axis kAlong
  Item items[kItems];

  __device__ __forceinline__ bool has(const Job& job, int item) const {
    return item * Index(job.spacing) < remaining;
  }

  // This only starts the loads, and does not wait for their result.
  __device__ __forceinline__ void fetch(const Unit* array, const Job& job, const Fill& fill,
                                        Count strand) {
    const Window& window = job.strands;
    const Window::Axis& axis = window.axes[kAlong];
    const Count extent = job.extent, spacing = job.spacing;

    ResultIndex where = window.index_of(strand);
    const Count first = where.at[kAlong] += (where.at[kAlong] & -spacing) * (kItems - 1);
    remaining = extent - first;
    number = 0;
#pragma unroll
    for (int i = 0; i < kRank; ++i) {
      number = number * (i == kAlong ? extent : Count(window.axes[i].extent.value)) + where.at[i];
    }

    // Most strands meet no edge, and are evenly spaced in the array too.
    const Source across = window.source<kAlong>(where);
    const auto source = [&](int i) { return axis.moved(across, first + i * spacing); };
    const Direction direction =
        has(job, kItems - 1) ? axis.direction(first, (kItems - 1) * spacing) : kUneven;
    if (direction == kUneven) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        if (has(job, i)) items[i] = read(array, fill, source(i));
      }
    } else if (source(0).is_fill()) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) items[i] = fill.item(source(kConstants ? 0 : i));
    } else {
      const Unit* from = array + source(0).offset;
      const Index step = Count(direction) * spacing * Count(axis.step) * Count(axis.stride);
#pragma unroll
      for (int i = 0; i < kItems; ++i, from += step) items[i] = load(from);
    }
  }
};

// Stores one item of each strand as a word. Those items are adjacent in the result.
__device__ __forceinline__ void store_together(Element* to, const Strand* strands, int item) {
  const auto of = [&](int strand) { return strands[strand].items[item]; };
  if constexpr (kStrands == 1) {
    *to = of(0);
  } else if constexpr (kStrands == 2) {
    *reinterpret_cast<u32*>(to) = __byte_perm(of(0), of(1), 0x5410);
  } else {
    *reinterpret_cast<u32*>(to) =
        __byte_perm(__byte_perm(of(0), of(1), 0x40), __byte_perm(of(2), of(3), 0x40), 0x5410);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    elements(const Memory memory, const Job job, const __grid_constant__ Fill fill) {
  const Unit* const array = memory.array;
  Element* const result = memory.result;
  const Count first = (Count(blockIdx.x) * kThreads + threadIdx.x) * kStrands;
  if (first >= Count(job.strands.size)) return;

  Strand strands[kStrands];
#pragma unroll
  for (int s = 0; s < kStrands; ++s) strands[s].fetch(array, job, fill, first + s);

  Element* to = result + strands[0].number;
  if (strands[kStrands - 1].has(job, kItems - 1)) {
#pragma unroll
    for (int i = 0; i < kItems; ++i, to += job.result_step) store_together(to, strands, i);
  } else {
#pragma unroll
    for (int i = 0; i < kItems; ++i, to += job.result_step) {
#pragma unroll
      for (int s = 0; s < kStrands; ++s) {
        if (strands[s].has(job, i)) to[s] = strands[s].items[i];
      }
    }
  }
}

}  // namespace cupyprims::detail
