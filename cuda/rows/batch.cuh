// Short segments, which a warp takes into its registers several at a time.
//
// Each lane holds a slice of one segment, and a team of adjacent lanes holds all of it. The warp
// moves one slice after another between global and shared memory, so that it touches neighbouring
// addresses wherever the segments lie. Only the warp's own lanes ever wait for each other.
#pragma once

#include "common/collectives.cuh"
#include "rows/survey.cuh"

namespace cupyprims::detail {

struct alignas(16) Slice {
  u64 start;     // in the array
  u32 size;      // of the segment from here on, which may be more than the slice holds
  u32 position;  // in the segment
};

template <class Item, int kMostItems>
struct BatchStorage {
  Slice slices[kLanes];
  Item items[kLanes * (kMostItems + 1)];
};

// The whole warp calls each function.
template <class Item, int kItemCount>
class Batch {
 public:
  static constexpr int kItems = kItemCount;
  static constexpr u64 kNoSegment = kAllOnes<u64>;

  const u32 team;     // how many lanes share a segment: a power of two
  const u64 segment;  // of the caller's team
  const u32 length;   // of that segment

  template <class Storage>
  __device__ __forceinline__ Batch(Storage& storage, u32 team, u64 segment, Span span)
      : team(team),
        segment(segment),
        length(u32(span.length)),
        slices_(storage.slices),
        items_(storage.items) {
    __syncwarp();
    slices_[lane_id()] = {span.start + position(0), length - lesser(length, position(0)),
                          position(0)};
    __syncwarp();
  }

  __device__ __forceinline__ u32 member() const { return lane_id() & (team - 1); }
  __device__ __forceinline__ u32 position(int item) const { return member() * kItems + item; }

  // Gives each lane its slice of an array, and `filler` beyond the segment's end.
  template <class T>
  __device__ __forceinline__ void load(const T* array, T filler, Item (&items)[kItems]) const {
#pragma unroll
    for (int step = 0; step < kItems; ++step) {
      const Slice slice = slices_[lane_at(step)];
      items[step] = column() < slice.size ? __ldg(array + column() + slice.start) : filler;
    }
#pragma unroll
    for (int step = 0; step < kItems; ++step)
      items_[lane_at(step) * kPitch + column()] = items[step];
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kItems; ++i) items[i] = items_[lane_id() * kPitch + i];
  }

  // Leaves `item(i)` in shared memory, for the functions below.
  template <class ItemAt>
  __device__ __forceinline__ void stage(ItemAt item) const {
#pragma unroll
    for (int i = 0; i < kItems; ++i) items_[lane_id() * kPitch + i] = item(i);
    __syncwarp();
  }

  // The staged item at a position in the segment whose team starts at `first_lane`.
  __device__ __forceinline__ Item staged(u32 first_lane, u32 position) const {
    return items_[first_lane * kPitch + position + position / kItems];
  }

  __device__ __forceinline__ Slice slice_of(u32 lane) const { return slices_[lane]; }

  // Writes `result(staged item, start of its segment)` for each element, `step` apart in an array.
  template <class T, class Result>
  __device__ __forceinline__ void store(T* array, u64 step, Result result) const {
    constexpr int kInFlight = lesser(kItems, 8);  // a result may be a load
#pragma unroll 1
    for (int first = 0; first < kItems; first += kInFlight) {
      Slice slices[kInFlight];
      T results[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const u32 lane = lane_at(first + i);
        slices[i] = slices_[lane];
        if (column() >= slices[i].size) continue;
        results[i] = result(items_[lane * kPitch + column()], slices[i].start - slices[i].position);
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (column() < slices[i].size)
          (array + column() * step)[slices[i].start * step] = results[i];
      }
    }
  }

 private:
  static constexpr int kPitch = kItems + 1;

  // At each step, a lane moves the item in its column of some lane's slice.
  static __device__ __forceinline__ u32 column() { return lane_id() % kItems; }
  static __device__ __forceinline__ u32 lane_at(int step) {
    return step * (kLanes / kItems) + lane_id() / kItems;
  }

  Slice* const slices_;
  Item* const items_;
};

// Calls `visit` with the narrowest batch that holds the longest slice.
template <int kItems, class Item, int kMostItems, class Visit>
__device__ __forceinline__ void visit_narrowest(BatchStorage<Item, kMostItems>& storage,
                                                u32 longest, u32 team, u64 segment, Span span,
                                                Visit visit) {
  if constexpr (kItems < kMostItems) {
    if (longest > kItems) {
      return visit_narrowest<2 * kItems>(storage, longest, team, segment, span, visit);
    }
  }
  visit(Batch<Item, kItems>(storage, kItems < kMostItems ? 1 : team, segment, span));
}

// Calls `visit(batch)` for the warp's share of the listed segments, and then of the unlisted ones.
// A lane holds an unlisted segment alone, and the team doubles from each list to the one before.
template <int kLeastItems, class Item, int kMostItems, class Visit>
__device__ __forceinline__ void for_each_batch(const Listed& listed,
                                               BatchStorage<Item, kMostItems>& storage,
                                               Visit visit) {
  const Survey& survey = *listed.survey;
  if (survey.is_bad) return;
  const Offsets offsets = survey.tables.offsets;
  const u32 warps = gridDim.x * (blockDim.x / kLanes);
  u64 first_lane = (blockIdx.x * (blockDim.x / kLanes) + warp_id()) * kLanes;

  for (u32 list = u32(listed.first); list <= listed.end; ++list) {
    const u32 shift = u32(listed.end) - list;
    const u64 count = shift ? survey.counted[list] : offsets.segments;
    const u64 lanes = ((count << shift) + kLanes - 1) / kLanes * kLanes;
    for (; first_lane < lanes; first_lane += warps * kLanes) {
      u64 segment = (first_lane + lane_id()) >> shift;
      bool exists = segment < count;
      if (exists && shift) segment = survey.tables.lists[list].entries[segment];
      Span span = exists ? offsets.span_of(segment) : Span{};
      if (span.length > kMostItems << shift) exists = false, span.length = 0;
      visit_narrowest<kLeastItems>(storage, warp_max(u32(span.length)), 1u << shift,
                                   exists ? segment : kAllOnes<u64>, span, visit);
    }
    first_lane -= lanes;
  }
}

}  // namespace cupyprims::detail
