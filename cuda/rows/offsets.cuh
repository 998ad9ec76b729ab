// Segments: rows that follow one another in one array, and whose lengths are read on the device.
//
// The first kernel of a call checks the offsets, and tells the host through pinned memory. The host
// need not wait for that, so no kernel may leave its arrays if they are bad.
#pragma once

#include "common/ptx.cuh"

namespace cupyprims::detail {

struct Span {
  u64 start, length;
};

// Segment i runs from offset i up to offset i + 1.
struct Offsets {
  const void* array;
  u64 are_wide;  // whether they have 64 bits, or 32
  u64 segments;
  u64 limit;  // the greatest good offset; a negative one is read as a greater one

  __device__ __forceinline__ u64 operator[](u64 i) const {
    return are_wide ? __ldg(static_cast<const u64*>(array) + i)
                    : __ldg(static_cast<const u32*>(array) + i);
  }

  __device__ __forceinline__ Span span_of(u64 segment) const {
    const u64 start = (*this)[segment];
    return {start, (*this)[segment + 1] - start};
  }

  __device__ __forceinline__ void prefetch(u64 first, u32 count) const {
    const u32 shift = are_wide ? 3 : 2;
    if (first + count > segments) return;
    prefetch_to_l2(static_cast<const u8*>(array) + (first << shift), count << shift);
  }

  // `span_of` for the check. Beyond the last segment it gives an empty span at the last offset.
  __device__ __forceinline__ Span span_to_check(u64 segment) const {
    const u64 start = (*this)[lesser(segment, segments)];
    return {start, (*this)[lesser(segment + 1, segments)] - start};
  }

  __device__ __forceinline__ bool is_good(Span span) const {
    return span.start <= limit && span.length <= limit - span.start;
  }

  // A bad segment counts as empty.
  __device__ __forceinline__ Span safe_span_of(u64 segment) const {
    const Span span = span_of(segment);
    return is_good(span) ? span : Span{};
  }
};

constexpr int kMostLists = 20;  // of segments; see survey.cuh

// This starts at zero. cupyprims/_segmented/offsets.py reads it.
struct Verdict {
  u8 is_bad;
  u8 has_list[kMostLists];
};

}  // namespace cupyprims::detail
