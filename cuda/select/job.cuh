// What every selection kernel is given, and the order that it selects by.
//
// Elements are ordered by key and then by position. Together those make an entry, and no two
// entries of a row are equal: ties need no cases of their own, however many there are.
//
// Parameters: Dtype and ResultDtype; kGoal; Count and kRank (see Rows); Position (holds the length
// of a row); Index (of the results); kMostPicks; kTakesFractions; kTakesSegments.
#pragma once

#include "block/tile.cuh"
#include "common/order.cuh"
#include "rows/survey.cuh"
#include "select/pairs.cuh"

namespace cupyprims::detail {

enum class Goal { kTop, kPartition, kArgpartition, kQuantiles, kNanQuantiles, kMedian, kNanMedian };

}  // namespace cupyprims::detail

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;
using WideKey = Widened<Key>;
using Entry = Choose<sizeof(Key) + sizeof(Position) <= 8, u64, u128>;

constexpr int kKeysInWord = sizeof(Key) < 4 ? 4 / sizeof(Key) : 1;
constexpr bool kIsPartition = kGoal == Goal::kPartition || kGoal == Goal::kArgpartition;
constexpr bool kIsStatistic = kGoal != Goal::kTop && !kIsPartition;
constexpr bool kIsQuantile = kGoal == Goal::kQuantiles || kGoal == Goal::kNanQuantiles;
constexpr bool kSkipsNans = kGoal == Goal::kNanQuantiles || kGoal == Goal::kNanMedian;
// Indices show which of several equal keys went where, so those goals break ties by position.
constexpr bool kHasIndices = kGoal == Goal::kTop || kGoal == Goal::kArgpartition;

__device__ __forceinline__ Entry entry_of(WideKey key, Position position) {
  return Entry(key) << 8 * sizeof(Position) | position;
}

__device__ __forceinline__ WideKey key_in(Entry entry) {
  return WideKey(entry >> 8 * sizeof(Position));
}

// The entries from `low` to `high`, both included.
struct Bracket {
  Entry low, high;
};

// The rank to select: the last of the top k, a partition's kth, or a quantile. A quantile may lie
// in the gap between this rank and the next. A positive weight is its share of the gap from this
// rank, and a negative one from the next.
struct Pick {
  u64 rank;
  double weight;
  double rounded_weight;  // the weight rounded to the result's dtype, as NumPy rounds it

  __device__ __forceinline__ bool needs_next() const { return weight != 0; }
};

// A quantile whose pick the device works out: the host does not know how many elements count, or
// would be slow with so many quantiles.
struct Fraction {
  double q;
  u64 method;  // see picks.cuh
};

using Wanted = Choose<kTakesFractions, Fraction, Pick>;

enum Array { kKeys, kValues, kIndices, kArrays };

struct Arrays {
  u8* arrays[kArrays];  // null where there is none
};

// `rows` has the input's length. A row of the results may be shorter. With segments, all the rows
// of the input are the whole array.
struct Job {
  Rows<Count, kRank, kArrays> rows;
  Order<Dtype> order;
  u64 sorts_top;  // whether the top k are put in order
  Divisor<u32> pick_count;
  Listed listed;
  u64 fill;  // the bits of a result that a segment is too short for
  Wanted picks[kMostPicks];
};

// One row of the input, and of the results.
class Row {
 public:
  __device__ __forceinline__ Row(const Arrays& memory, const Job& job, Count number)
      : Row(memory, job, number, {0, job.rows.length}) {}

  __device__ __forceinline__ Row(const Arrays& memory, const Job& job, Count number, Span span)
      : keys(start<const Key>(memory, job, number, kKeys) + span.start),
        length(Position(span.length)),
        values_(start<u8>(memory, job, number, kValues)),
        indices_(start<u8>(memory, job, number, kIndices)),
        job_(job) {}

  const Key* const keys;  // contiguous, in the kernels that index them
  const Position length;

  // Only the top k show which of several zeros or NaNs came first.
  __device__ __forceinline__ WideKey key_of(Key bits) const {
    const Key key = order().encode(bits);
    return kGoal == Goal::kTop ? order().merge_ties(key) : key;
  }

  // `key_of` for a word of narrow elements.
  template <class AnyDtype = Dtype>
  __device__ __forceinline__ u32 keys_in_word(u32 word) const {
    if constexpr (sizeof(typename AnyDtype::Key) < 4)
      return encode_word<kGoal == Goal::kTop>(Order<AnyDtype>(order()), word);
    return word;
  }

  __device__ __forceinline__ Entry entry_at(Key bits, Position position) const {
    return entry_of(key_of(bits), position);
  }

  __device__ __forceinline__ Key bits_of(WideKey key) const { return order().decode(Key(key)); }

  template <class T = Key>
  __device__ __forceinline__ T& value(u64 slot) const {
    return element<T>(values_, kValues, slot);
  }

  __device__ __forceinline__ Index& index(Position slot) const {
    return element<Index>(indices_, kIndices, slot);
  }

  // Writes an element of the top k or of a partition.
  __device__ __forceinline__ void write(Position slot, Entry entry) const {
    if constexpr (kGoal == Goal::kTop) value(slot) = canonical(Dtype(), keys[Position(entry)]);
    if constexpr (kGoal == Goal::kPartition) value(slot) = bits_of(key_in(entry));
    if constexpr (kHasIndices) index(slot) = Index(Position(entry));
  }

  __device__ __forceinline__ void write_missing(Position slot) const {
    value(slot) = Key(job_.fill);
    index(slot) = kAllOnes<Index>;
  }

 private:
  // A statistic is compiled for its very dtype, and always ascends.
  __device__ __forceinline__ Order<Dtype> order() const {
    return kIsStatistic ? Order<Dtype>{} : job_.order;
  }

  template <class T>
  static __device__ __forceinline__ T* start(const Arrays& memory, const Job& job, Count number,
                                             Array array) {
    return reinterpret_cast<T*>(memory.arrays[array] + job.rows.starts.offset(number, array));
  }

  template <class T>
  __device__ __forceinline__ T& element(u8* first, Array array, u64 slot) const {
    if constexpr (kIsPartition) return reinterpret_cast<T*>(first)[slot];
    return *reinterpret_cast<T*>(first + slot * job_.rows.steps[array]);
  }

  u8 *const values_, *const indices_;
  const Job& job_;
};

// Returns an entry's rank among a few. For so few, comparing all pairs is the quickest sort.
__device__ __forceinline__ u32 rank_among(const Entry* entries, u32 count, Entry entry) {
  u32 rank = 0;
#pragma unroll 4
  for (u32 i = 0; i < count; ++i) rank += entries[i] < entry;
  return rank;
}

// The block writes the least `k` of `count` entries, in order.
__device__ __forceinline__ void write_in_order(const Row& row, const Entry* entries, u32 count,
                                               u32 k) {
  for (u32 i = threadIdx.x; i < count; i += blockDim.x) {
    const u32 rank = rank_among(entries, count, entries[i]);
    if (rank < k) row.write(rank, entries[i]);
  }
}

}  // namespace cupyprims::detail
