// Copies a window whose rows are contiguous in the array, sixteen bytes at a time.
//
// The result is one flat run of aligned packs, a thread for each, so rows of any length store at
// full width. A pack's two ends tell what it is: a run of the array, forwards or mirrored, which is
// loaded at any alignment; or one element, or the fill, repeated. A pack that is none of these
// straddles an edge. The warp shares out the elements of those, so that the few lanes that meet an
// edge do not hold up the rest.
//
// Parameters: those of job.cuh; kThreads; kHasChannels, if the last axis has no border and a row
// spans two axes; kFlipped, if a row runs down through memory.
#include "border/job.cuh"
#include "common/group.cuh"

namespace cupyprims::detail {

constexpr int kLast = kRank - 1, kColumns = kLast - kHasChannels;
constexpr int kPackSize = Pack<Element>::kSize;

using Run = UnalignedPack<Element>;

struct Job {
  Window window;
  i64 first_run, runs;  // the range of offsets at which a `Run` loads only bytes of the array
};

enum class Kind { kNone, kForward, kBackward, kRepeated, kFill, kMixed };

// Classifies the pack that starts at `where`, and whose first element comes from `source`.
__device__ __forceinline__ Kind classify(const Window& window, const ResultIndex& where,
                                         Source source) {
  const Window::Axis& columns = window.axes[kColumns];
  const Count advance =
      kHasChannels ? window.axes[kLast].extent.divide(where.at[kLast] + kPackSize - 1).quotient
                   : kPackSize - 1;
  if (where.at[kColumns] + advance >= Count(columns.extent.value)) return Kind::kMixed;

  const Direction direction = columns.direction(where.at[kColumns], advance);
  if (direction == kUneven) return Kind::kMixed;
  if (source.is_fill()) return Kind::kFill;
  if (kHasChannels) return direction == kUp ? Kind::kForward : Kind::kMixed;
  if (direction == kStill) return Kind::kRepeated;
  return (direction == kUp) != kFlipped ? Kind::kForward : Kind::kBackward;
}

template <int kCount>
__device__ __forceinline__ Pack<Element> fill_pack(const FillOf<kCount>& fill, const Window& window,
                                                   const ResultIndex& where, Source source) {
  if constexpr (kCount > 0) {
    return fill.pack(source);
  } else {
    const Window::Axis& channels = window.axes[kLast];
    Count channel = where.at[kLast];
    return Pack<Element>::gather([&](int) {
      const Index distance = (channel - where.at[kLast]) * Count(channels.value_stride);
      if (++channel == Count(channels.extent.value)) channel = 0;
      return fill.values[source.value_offset + distance];
    });
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    packs(const Memory memory, const Job job, const __grid_constant__ Fill fill) {
  const Unit* const array = memory.array;
  Element* const result = memory.result;
  const Window& window = job.window;
  const Count size = window.size, block_start = Count(blockIdx.x) * (kThreads * kPackSize);
  const Count number = block_start + threadIdx.x * kPackSize;

  // Start loading a run, or store what needs none.
  Kind kind = Kind::kNone;
  Run run;
  if (number < size) {
    const ResultIndex where = window.index_of(number);
    const Source source = window.source(where);
    kind = classify(window, where, source);
    if (kind == Kind::kForward || kind == Kind::kBackward) {
      const Index lowest = source.offset - (kind == Kind::kBackward ? kPackSize - 1 : 0);
      if (sizeof(Run::words) == 16 || Count(lowest) - Count(job.first_run) < Count(job.runs)) {
        run = Run::load(array + lowest);
      } else {
        kind = Kind::kMixed;
      }
    } else if (kind == Kind::kRepeated) {
      const Element edge = array[source.offset];
      Pack<Element>::gather([&](int) { return edge; }).store(result + number);
    } else if (kind == Kind::kFill) {
      fill_pack(fill, window, where, source).store(result + number);
    }
  }

  // While the runs arrive, copy the warp's mixed packs, a lane for each element.
  __shared__ u16 queues[kThreads];
  u16* const queue = queues + warp_id() * kLanes;
  const u32 mixed = __ballot_sync(kAllLanes, kind == Kind::kMixed);
  if (kind == Kind::kMixed) queue[Group<kThreads>{threadIdx.x}.count_earlier(mixed)] = threadIdx.x;
  __syncwarp();
  for (u32 item = lane_id(); item < __popc(mixed) * kPackSize; item += kLanes) {
    const Count element = block_start + queue[item / kPackSize] * kPackSize + item % kPackSize;
    if (element < size)
      result[element] = read(array, fill, window.source(window.index_of(element)));
  }

  if (kind == Kind::kForward || kind == Kind::kBackward) {
    const Pack<Element> pack = run;
    (kind == Kind::kForward ? pack : pack.reversed()).store(result + number);
  }
}

}  // namespace cupyprims::detail
