// What survey.cu finds out about the segments of a sort or a selection.
//
// It lists them by length. Each list goes to the kernel that would take rows of that length, whose
// blocks stride over it. The shortest segments are too many to list, and their kernel looks at all.
// The lists go from the longest segments to the shortest. If the offsets are bad, all count as
// empty.
#pragma once

#include "rows/offsets.cuh"

namespace cupyprims::detail {

struct List {
  u64 beyond;  // its segments are longer than this
  u64 capacity;
  u64* entries;
};

// The segments of the first list are too long for a block, and are cut into parts of one size. The
// parts of a segment follow one another in the table, and its entry in the list is the first's.
struct alignas(16) Part {
  Span span;  // of the whole segment
  u64 segment;
  u32 row;     // the segment's place in the list
  u32 number;  // among the segment's parts
};

struct Tables {
  List lists[kMostLists];
  u64 unlisted;  // segments up to this length are in no list
  Part* parts;
  u64 part_size, most_parts;
};

// This lies in scratch memory, and starts at zero.
struct Survey {
  u32 is_bad, counted_parts;
  u64 counted[kMostLists];
  Tables tables;

  __device__ __forceinline__ u64 count(u32 list) const { return is_bad ? 0 : counted[list]; }
  __device__ __forceinline__ u32 parts() const { return is_bad ? 0 : counted_parts; }

  __device__ __forceinline__ u32 parts_in(Span span) const {
    return u32((span.length - 1) / tables.part_size + 1);
  }
};

static_assert(sizeof(Survey) <= 1024);

// The lists that one kernel takes. All is zero if its rows are not segments.
struct Listed {
  const Survey* survey;
  u64 first, end;
  Offsets offsets;

  // Calls `visit(segment, span)` for the block's share of the first list.
  template <class Visit>
  __device__ __forceinline__ void for_each_segment(Visit visit) const {
    for (u64 i = blockIdx.x; i < survey->count(first); i += gridDim.x) {
      const u64 segment = survey->tables.lists[first].entries[i];
      visit(segment, offsets.span_of(segment));
    }
  }
};

}  // namespace cupyprims::detail
