// What the kernels that search sorted rows share.
//
// A search counts the keys that are less than a bound. A query beyond the row's last key is
// answered without one, so a search never passes that key, even in a row that is not sorted.
//
// Parameters: those of common_keys.cuh; Count and kRank (see Rows); Position (holds twice the
// length); SorterIndex (`void` without a sorter); kFindsMembers (the results say whether a query is
// in its row, and not where it belongs).
#pragma once

#include "block/tile.cuh"
#include "search/common_keys.cuh"

namespace cupyprims::detail {

using Result = Choose<kFindsMembers, u8, u64>;

enum Array { kSorted, kSorter, kArrays };

struct Memory {
  const u8* arrays[kArrays];
  const ElementOf<Asked>* queries;  // these two are contiguous, one row after another
  Result* results;
};

struct Job {
  Rows<Count, kRank, kArrays> rows;
  Divisor<u64> queries_in_row;
  u64 passes_ties;  // whether a query belongs after the elements that equal it
  u64 may_fall;     // whether a row may be in descending order
  u64 inverts;      // whether members are false and the others true
};

class SortedRow {
 public:
  __device__ __forceinline__ SortedRow(const Memory& memory, const Job& job, Count number)
      : job_(job),
        elements_(memory.arrays[kSorted] + job.rows.starts.offset(number, kSorted)),
        sorter_(memory.arrays[kSorter] + job.rows.starts.offset(number, kSorter)),
        last_(Position(job.rows.length - 1)) {
    falls_ = job.may_fall && key_at(last_) < key_at(0);
    greatest_ = key_at(last_);
  }

  // Positions count from the least key. Those beyond the row repeat the greatest.
  template <class Index = SorterIndex>
  __device__ __forceinline__ Key key_at(Position position) const {
    position = lesser(position, last_);
    if (falls_) position = last_ - position;
    if constexpr (!kIsVoid<Index>) {
      const u8* index = sorter_ + position * job_.rows.steps[kSorter];
      position = Position(lesser<u64>(load_element<Index, true>(index), last_));
    }
    const u8* element = elements_ + position * job_.rows.steps[kSorted];
    return key_of<Stored>(load_element<ElementOf<Stored>, true>(element));
  }

  __device__ __forceinline__ Key bound_for(Key query) const {
    return is_beyond(query) ? 0 : query + u32(job_.passes_ties);
  }

  // `found` is how many keys are below the query's bound, and `key_found()` reads the next.
  template <class KeyFound>
  __device__ __forceinline__ Result result_for(Key query, Position found,
                                               KeyFound key_found) const {
    if constexpr (kFindsMembers) return (can_match(query) && key_found() == query) != job_.inverts;
    if (is_beyond(query)) found = last_ + 1;
    return falls_ ? last_ + 1 - found : found;
  }

 private:
  __device__ __forceinline__ bool is_beyond(Key query) const {
    return job_.passes_ties ? query >= greatest_ : query > greatest_;
  }

  const Job& job_;
  const u8 *const elements_, *const sorter_;
  const Position last_;
  bool falls_ = false;
  Key greatest_;
};

}  // namespace cupyprims::detail
