// Short segments, which a warp takes into its registers several at a time.
//
// Each lane holds a slice of one segment, and a team of adjacent lanes holds all of it. The warp
// moves one slice after another between global and shared memory, so that it touches neighbouring
// addresses wherever the segments lie. Only the warp's own lanes ever wait for each other.
#pragma once

#include "common/group.cuh"
#include "rows/survey.cuh"

namespace cupyprims::detail {

constexpr u64 kNoSegment = kAllOnes<u64>;

// `Position` holds the length of the whole array.
template <class Position>
struct ShortSegment {
  u64 number;
  Position start;
  u32 length;
};

template <class Position>
struct alignas(2 * sizeof(Position)) Slice {
  Position start;  // in the array
  u32 size;        // of the segment from here on, which may be more than the slice holds
};

// One warp's shared memory.
template <class Item, class Position, int kMostItems>
struct BatchStorage {
  ShortSegment<Position> queues[2][2 * kLanes];
  Slice<Position> slices[kLanes];
  Item items[kLanes * (kMostItems + 1)];
};

// Segments that wait for a batch, in a ring of two batches. The whole warp calls each function.
template <class Position>
struct Queue {
  ShortSegment<Position>* ring;
  u32 head = 0, size = 0;

  __device__ __forceinline__ void push(bool joins, ShortSegment<Position> segment) {
    const u32 joining = __ballot_sync(kAllLanes, joins);
    if (joins) at(size + Group<kLanes>{lane_id()}.count_earlier(joining)) = segment;
    size += __popc(joining);
  }

  // Returns a segment for each lane, as far as there are any.
  __device__ __forceinline__ ShortSegment<Position> pop() {
    __syncwarp();
    const auto segment = lane_id() < size ? at(lane_id()) : ShortSegment<Position>{kNoSegment};
    head += kLanes, size -= lesser<u32>(size, kLanes);
    return segment;
  }

 private:
  __device__ __forceinline__ ShortSegment<Position>& at(u32 place) const {
    return ring[(head + place) % (2 * kLanes)];
  }
};

// The whole warp calls each function.
template <class Item, class Position, int kItems>
class Batch {
 public:
  const u32 team;                        // how many lanes share a segment: a power of two
  const ShortSegment<Position> segment;  // of the caller's team

  template <class Storage>
  __device__ __forceinline__ Batch(Storage& storage, u32 team, ShortSegment<Position> segment)
      : team(team), segment(segment), slices_(storage.slices), items_(storage.items) {
    const u32 first = position(0), size = segment.length - lesser(segment.length, first);
    slices_[lane_id()] = {segment.start + first, size};
    __syncwarp();
  }

  __device__ __forceinline__ u32 member() const { return lane_id() & (team - 1); }
  __device__ __forceinline__ u32 position(int item) const { return member() * kItems + item; }

  // Gives each lane its slice of an array, and `filler` beyond the segment's end.
  template <class T>
  __device__ __forceinline__ void load(const T* array, T filler, Item (&items)[kItems]) const {
    const T* const in_column = global_base(const_cast<T*>(array + column()));
#pragma unroll
    for (int step = 0; step < kItems; ++step) {
      const Slice<Position> slice = slices_[lane_at(step)];
      items[step] = column() < slice.size ? __ldg(in_column + slice.start) : filler;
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

  // Writes `result(staged item, start of its segment)` for each element, `step` apart in an array.
  template <class T, class Result>
  __device__ __forceinline__ void store(T* array, u32 step, Result result) const {
    T* const in_column = global_base(array + column() * step);
    constexpr int kInFlight = lesser(kItems, 8);  // a result may be a load
#pragma unroll 1
    for (int first = 0; first < kItems; first += kInFlight) {
      Slice<Position> slices[kInFlight];
      T results[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const u32 lane = lane_at(first + i);
        slices[i] = slices_[lane];
        if (column() >= slices[i].size) continue;
        results[i] = result(items_[lane * kPitch + column()],
                            slices[i].start - (lane & (team - 1)) * kItems);
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (column() < slices[i].size) in_column[u64(slices[i].start) * step] = results[i];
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

  Slice<Position>* const slices_;
  Item* const items_;
};

// Calls `visit` with the narrowest batch that holds the longest slice. Each width is another copy
// of its network to compile, so there is none of four.
template <int kItems, class Item, class Position, int kMostItems, class Visit>
__device__ __forceinline__ void visit_narrowest(BatchStorage<Item, Position, kMostItems>& storage,
                                                u32 team, ShortSegment<Position> segment,
                                                Visit visit) {
  if constexpr (kItems < kMostItems) {
    if (__any_sync(kAllLanes, segment.length > kItems)) {
      return visit_narrowest<lesser(greater(2 * kItems, 8), kMostItems)>(storage, team, segment,
                                                                         visit);
    }
  }
  visit(Batch<Item, Position, kItems>(storage, kItems < kMostItems ? 1 : team, segment));
}

// Calls `visit(batch)` for the warp's share of the listed segments, and then of the unlisted ones.
// A lane holds an unlisted segment alone, and the team doubles from each list to the one before.
//
// Segments wait until they fill a batch, so the long ones leave no lane idle. Nor do the empty
// ones, if `settles_empty(number)` deals with them and returns true. Those that need only half the
// width wait apart, for a batch that takes less than half the time.
template <class Item, class Position, int kMostItems, class Visit, class SettlesEmpty>
__device__ __forceinline__ void for_each_batch(const Listed& listed,
                                               BatchStorage<Item, Position, kMostItems>* storages,
                                               Visit visit, SettlesEmpty settles_empty) {
  const Survey& survey = *listed.survey;
  if (survey.is_bad) return;
  // The shuffles show the compiler that the whole warp takes one path.
  const u32 warp = value_of_lane(warp_id(), 0);
  auto& storage = storages[warp];
  Queue<Position> narrow{storage.queues[0]}, wide{storage.queues[1]};
  const u32 stride = gridDim.x * blockDim.x;
  u64 first_lane = blockIdx.x * blockDim.x + warp * kLanes;

  for (u32 list = u32(listed.first); list <= listed.end; ++list) {
    const u32 shift = u32(listed.end) - list;
    const u64 lanes =
        value_of_lane(shift ? survey.counted[list] << shift : listed.offsets.segments, 0);
    for (;;) {
      for (; narrow.size < kLanes && wide.size < kLanes && first_lane < lanes;
           first_lane += stride) {
        if (!shift && lane_id() == 0) listed.offsets.prefetch(first_lane + stride, kLanes);
        u64 number = first_lane + lane_id();
        const bool exists = number < lanes;
        if (exists && shift) number = survey.tables.lists[list].entries[number >> shift];
        const Span span = exists ? listed.offsets.span_of(number) : Span{};
        const bool joins = exists && span.length <= kMostItems << shift &&
                           (span.length > 0 || !settles_empty(number));
        const ShortSegment<Position> segment{number, Position(span.start), u32(span.length)};
        narrow.push(joins && segment.length <= kMostItems / 2, segment);
        wide.push(joins && segment.length > kMostItems / 2, segment);
      }
      if (narrow.size + wide.size == 0) break;
      const auto segment = narrow.size > wide.size ? narrow.pop() : wide.pop();
      visit_narrowest<2>(storage, 1u << shift, segment, visit);
    }
    // The warps that had least of this list get most of the next.
    first_lane -= (lanes + kLanes - 1) / kLanes * kLanes;
  }
}

}  // namespace cupyprims::detail
