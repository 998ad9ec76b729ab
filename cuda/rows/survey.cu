// Checks the offsets, lists the segments by length, and cuts the longest into parts.
//
// A block counts its segments for each list first, so that it needs only one atomic on each.
// Bad offsets may overlap, so nothing here relies on the tables having room.
//
// Parameters: kThreads and kItems (segments for each thread).
#include "common/collectives.cuh"
#include "rows/survey.cuh"

#include "parameters"

namespace cupyprims::detail {

constexpr u32 kNoList = kMostLists;

struct Job {
  Offsets offsets;
  Tables tables;
  Survey* survey;
  Verdict* verdict;  // null if the host does not wait for it
};

__device__ __forceinline__ u32 list_for(const Job& job, Span span) {
  const Tables& tables = job.tables;
  if (span.length <= tables.unlisted || !job.offsets.is_good(span)) return kNoList;
  u32 list = 0;
  while (span.length <= tables.lists[list].beyond) ++list;
  return list;
}

// The warp fills in the parts of each lane that has some. Returns the place of the caller's first.
__device__ __forceinline__ u32 write_parts(const Job& job, bool has_parts, const Part& own) {
  const Tables& tables = job.tables;
  const u32 own_count = has_parts ? u32((own.span.length - 1) / tables.part_size + 1) : 0;
  const u32 own_first = has_parts ? atomicAdd(&job.survey->counted_parts, own_count) : 0;
  for (u32 lanes = __ballot_sync(kAllLanes, has_parts); lanes; lanes &= lanes - 1) {
    const u32 lane = __ffs(lanes) - 1;
    const u64 first = value_of_lane(own_first, lane);
    const u64 end = lesser(first + value_of_lane(own_count, lane), tables.most_parts);
    Part part = value_of_lane(own, lane);
    for (part.number = lane_id(); first + part.number < end; part.number += kLanes) {
      tables.parts[first + part.number] = part;
    }
  }
  return own_first;
}

extern "C" __global__ void __launch_bounds__(kThreads) survey(const __grid_constant__ Job job) {
  __shared__ u32 counts[kMostLists];
  __shared__ u64 starts[kMostLists];
  const Tables& tables = job.tables;
  const auto segment = [&](int i) {
    return (u64(blockIdx.x) * kItems + i) * kThreads + threadIdx.x;
  };
  if (segment(0) == 0) job.survey->tables = tables;
  if (threadIdx.x < kMostLists) counts[threadIdx.x] = 0;

  Span spans[kItems];
  bool has_listed = false;
#pragma unroll
  for (int i = 0; i < kItems; ++i) spans[i] = job.offsets.span_to_check(segment(i));
#pragma unroll
  for (const Span span : spans) {
    if (!job.offsets.is_good(span)) {
      job.survey->is_bad = 1;
      if (job.verdict) job.verdict->is_bad = 1;
    }
    has_listed |= span.length > tables.unlisted;
  }
  if (!__syncthreads_or(has_listed)) return;

  u32 lists[kItems], ranks[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    lists[i] = list_for(job, spans[i]);
    ranks[i] = lists[i] == kNoList ? 0 : atomicAdd(&counts[lists[i]], 1u);
  }
  __syncthreads();
  if (const u32 list = threadIdx.x; list < kMostLists && counts[list]) {
    starts[list] = atomicAdd(&job.survey->counted[list], u64(counts[list]));
    if (starts[list] == 0 && job.verdict) job.verdict->has_list[list] = 1;
  }
  __syncthreads();

#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const u64 place = lists[i] == kNoList ? 0 : starts[lists[i]] + ranks[i];
    const u32 first_part = write_parts(job, lists[i] == 0, {spans[i], segment(i), u32(place)});
    if (lists[i] != kNoList && place < tables.lists[lists[i]].capacity) {
      tables.lists[lists[i]].entries[place] = lists[i] == 0 ? first_part : segment(i);
    }
  }
}

}  // namespace cupyprims::detail
