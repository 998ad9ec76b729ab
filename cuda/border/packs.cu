// Copies a window whose rows are contiguous in the array, sixteen bytes at a time.
//
// The result is one flat run of aligned packs, so a row of any length stores at full width. The
// border function, at a pack's two ends, tells what the pack is: a run of the array, forwards or
// mirrored, which is loaded at any alignment; or one element, or the fill, repeated. A pack that
// is none of these straddles an edge. A warp queues those and shares out their elements, so the
// few lanes that meet an edge do not hold up the rest.
//
// Parameters: those of window.cuh; kHasChannels, if the last axis has no border and a row spans
// two axes; kFlipped, if a row runs down through memory; kThreads; kPacks, for each thread; kBatch,
// the elements of queued packs that a thread has in flight.
#include "border/window.cuh"
#include "common/collectives.cuh"

namespace cupyprims::detail {

constexpr int kColumns = kRank - 1 - kHasChannels, kLast = kRank - 1;
constexpr bool kMirrors = kBorder == Border::kReflect || kBorder == Border::kReflect101;
constexpr int kWarpPacks = kLanes * kPacks;

using Run = UnalignedPack<Element>;

struct Job {
  Window window;
  i64 first_run, runs;  // the offsets from which a `Run` loads nothing outside the array's span
};

enum class Kind { kForward, kBackward, kRepeated, kFill, kMixed, kNone };

// What the pack is that starts at this place, whose first element comes from `source`.
__device__ __forceinline__ Kind classify(const Window& window, const Place& place, Source source) {
  const Window::Axis& columns = window.axes[kColumns];
  const Count advance =
      kHasChannels ? window.axes[kLast].extent.divide(place.at[kLast] + kPackSize - 1).quotient
                   : kPackSize - 1;
  if (place.at[kColumns] + advance >= Count(columns.extent.value)) return Kind::kMixed;

  const Index first = columns.coordinate(place.at[kColumns]), last = first + Index(advance);
  const Index length = columns.length;
  constexpr Kind kAscending = kFlipped ? Kind::kBackward : Kind::kForward;
  constexpr Kind kDescending = kFlipped ? Kind::kForward : Kind::kBackward;
  if constexpr (kBorder == Border::kConstant) {
    const bool crosses = (first < 0) != (last < 0) || (first < length) != (last < length);
    return crosses ? Kind::kMixed : source.is_fill() ? Kind::kFill : kAscending;
  } else {
    // An index never rises by more than one at a step, and only a wrapped one falls by more.
    const Index travel = border_index<kBorder>(last, length) - border_index<kBorder>(first, length);
    if (travel == Index(advance)) return kAscending;
    if (!kHasChannels && kMirrors && travel == -Index(advance)) return kDescending;
    if (!kHasChannels && kBorder == Border::kReplicate && travel == 0) return Kind::kRepeated;
    return Kind::kMixed;
  }
}

template <int kCount>
__device__ __forceinline__ Pack<Element> fill_pack(const FillOf<kCount>& fill, const Window& window,
                                                   Count channel, Source source) {
  if constexpr (kCount > 0) {
    return fill.pack(source);
  } else {
    const Window::Axis& channels = window.axes[kLast];
    const Element* const first = fill.values + source.value_offset;
    Index distance = 0;
    return Pack<Element>::gather([&](int) {
      const Element value = first[distance * Index(channels.value_stride)];
      if (channel + ++distance == Count(channels.extent.value)) distance = -channel;
      return value;
    });
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    packs(const Element* array, Element* result, const Job job, const __grid_constant__ Fill fill) {
  __shared__ u16 queues[kThreads / kLanes][kWarpPacks];
  u16* const queue = queues[warp_id()];
  u32 queued = 0;

  const Window& window = job.window;
  const Count size = window.size;
  const Count first_pack = (Count(blockIdx.x) * (kThreads / kLanes) + warp_id()) * kWarpPacks;
  const auto number_of = [&](u32 slot) { return (first_pack + slot) * kPackSize; };

  // Start the runs' loads, store what needs no run, and queue the rest.
  Kind kinds[kPacks];
  Run runs[kPacks];
#pragma unroll
  for (int i = 0; i < kPacks; ++i) {
    const u32 slot = i * kLanes + lane_id();
    const Count number = number_of(slot);
    Kind& kind = kinds[i] = Kind::kNone;
    if (number < size) {
      const Place place = window.place(number);
      const Source source = window.source(place);
      kind = classify(window, place, source);
      if (kind == Kind::kForward || kind == Kind::kBackward) {
        const Index lowest = source.offset - (kind == Kind::kBackward ? kPackSize - 1 : 0);
        if (sizeof(Element) >= 4 || Count(lowest - Index(job.first_run)) < Count(job.runs)) {
          runs[i] = Run::load(array + lowest);
        } else {
          kind = Kind::kMixed;
        }
      } else if (kind == Kind::kRepeated) {
        const Element edge = array[source.offset];
        Pack<Element>::gather([&](int) { return edge; }).store(result + number);
      } else if (kind == Kind::kFill) {
        fill_pack(fill, window, place.at[kLast], source).store(result + number);
      }
    }
    const u32 mixed = __ballot_sync(kAllLanes, kind == Kind::kMixed);
    if (kind == Kind::kMixed) queue[queued + __popc(mixed & ((1u << lane_id()) - 1))] = slot;
    queued += __popc(mixed);
  }
  __syncwarp();

  // Copy the queued packs' elements while the runs arrive.
  for (u32 next = lane_id(); next < queued * kPackSize; next += kBatch * kLanes) {
    const auto number = [&](int i) {
      const u32 item = next + i * kLanes;
      return item < queued * kPackSize ? number_of(queue[item / kPackSize]) + item % kPackSize
                                       : size;
    };
    copy_elements<kBatch>(result, size, number, [&](Count number) {
      return read(array, fill, window.source(window.place(number)));
    });
  }

#pragma unroll
  for (int i = 0; i < kPacks; ++i) {
    if (kinds[i] == Kind::kForward || kinds[i] == Kind::kBackward) {
      const Pack<Element> pack = runs[i];
      (kinds[i] == Kind::kForward ? pack : pack.reversed())
          .store(result + number_of(i * kLanes + lane_id()));
    }
  }
}

}  // namespace cupyprims::detail
