// The selection core: a radix select that closes in on one rank without moving anything.
//
// Each round counts the values of the current range into equal bins, and keeps the bin that holds
// the rank. Bins follow the range and not the bits' positions, so bits that all values share cost
// nothing. The caller does the counting: over shared memory, or over global memory with other
// blocks.
//
// Parameters: kThreads and kBinsPerThread.
#pragma once

#include "common/group.cuh"
#include "select/job.cuh"

namespace cupyprims::detail {

constexpr int kBins = kThreads * kBinsPerThread, kBinBits = bits_to_cover(kBins);
constexpr int kWarps = kThreads / kLanes;

// A range of unsigned values that holds the wanted one.
template <class Value>
struct Search {
  Value low, high;
  Position rank, count;  // within the range

  // Most goals only need a cut just after the rank. A partition must also put that element there.
  __device__ __forceinline__ bool is_cut() const {
    return kIsPartition ? count == 1 : rank + 1 == count;
  }
};

// Returns the same search, over all the entries that have those keys.
__device__ __forceinline__ Search<Entry> as_entries(const Search<WideKey>& search) {
  return {entry_of(search.low, 0), entry_of(search.high, kAllOnes<Position>), search.rank,
          search.count};
}

template <class Value>
class Bins {
 public:
  __device__ __forceinline__ Bins(const Search<Value>& search, u32* counters)
      : low_(search.low),
        span_(search.high - search.low),
        shift_(greater(bit_width(span_) - kBinBits, 0)),
        counters_(counters) {}

  // One more counter takes the values outside the range, which is cheaper than a branch.
  __device__ __forceinline__ void count(Value value) const {
    atomicAdd(&counters_[value - low_ <= span_ ? u32((value - low_) >> shift_) : kBins], 1u);
  }

  __device__ __forceinline__ Value low_of(u32 bin) const { return low_ + (Value(bin) << shift_); }

  __device__ __forceinline__ Value high_of(u32 bin) const {
    return low_ + lesser(span_, (Value(bin + 1) << shift_) - 1);
  }

 private:
  static __device__ __forceinline__ int bit_width(Value value) {
    if constexpr (sizeof(Value) == 16) {
      const u64 upper = u64(value >> 64);
      return upper ? 128 - leading_zeros(upper) : 64 - leading_zeros(u64(value));
    } else {
      return 8 * sizeof(Value) - leading_zeros(value);
    }
  }

  const Value low_, span_;
  const int shift_;
  u32* const counters_;
};

// A thread's own bins.
template <class Counter>
struct alignas(16) Counts {
  Counter of[kBinsPerThread];
};

// A block's part in searches. It lies in shared memory, and the whole block calls each function.
class Searcher {
 public:
  // A barrier must follow.
  __device__ __forceinline__ void reset() { counters_[threadIdx.x] = {}; }

  // Returns what the block has counted into the calling thread's bins, and empties them.
  __device__ __forceinline__ Counts<u32> take_counts() {
    __syncthreads();
    const Counts<u32> counts = counters_[threadIdx.x];
    reset();
    return counts;
  }

  // Narrows a search until it is cut, or only equal values are left. `count_all(bins)` passes every
  // value to `bins.count`, and returns the totals of the caller's bins.
  template <class Value, class CountAll>
  __device__ __forceinline__ Search<Value> narrow(Search<Value> search, CountAll count_all) {
    while (!search.is_cut() && search.low != search.high) {
      const Bins<Value> bins(search, reinterpret_cast<u32*>(counters_));
      const auto [bin, rank, count] = locate(count_all(bins), search.rank);
      search = {bins.low_of(bin), bins.high_of(bin), rank, count};
    }
    return search;
  }

 private:
  struct Location {
    u32 bin;
    Position rank, count;  // within the bin
  };

  template <class Counter>
  __device__ __forceinline__ Location locate(const Counts<Counter>& counts, Position rank) {
    Position own = 0;
#pragma unroll
    for (const Counter count : counts.of) own += count;
    rank -= Group<kThreads>{threadIdx.x}.exclusive_sum(own, warp_sums_).before;
    if (rank < own) {
#pragma unroll
      for (u32 i = 0; i < kBinsPerThread; rank -= counts.of[i++]) {
        if (rank < counts.of[i]) {
          location_ = {threadIdx.x * kBinsPerThread + i, rank, counts.of[i]};
          break;
        }
      }
    }
    __syncthreads();
    return location_;
  }

  Counts<u32> counters_[kThreads + 1];  // and one for the values outside
  Position warp_sums_[kWarps];
  Location location_;
};

// The least and the greatest of some keys.
struct Extent {
  WideKey least = kAllOnes<WideKey>, greatest = 0;

  __device__ __forceinline__ void include(WideKey key) {
    least = lesser(least, key);
    greatest = greater(greatest, key);
  }

  // Combines the extents of all the block's threads. A barrier must come before the next call.
  __device__ __forceinline__ Extent of_block() const {
    __shared__ WideKey ends[2][kWarps];
    const Extent of_warp{warp_min(least), warp_max(greatest)};
    if (lane_id() == 0) ends[0][warp_id()] = of_warp.least, ends[1][warp_id()] = of_warp.greatest;
    __syncthreads();
    return {warp_min(ends[0][lane_id() % kWarps]), warp_max(ends[1][lane_id() % kWarps])};
  }
};

// The key at the rank of a search that is cut, and the next key. Both follow from the extent of
// `high - key` over all keys. The least difference belongs to the key at the rank. The difference
// wraps for keys above the cut, so the greatest belongs to the next key.
struct Neighbours {
  WideKey at_rank, next;

  static __device__ __forceinline__ Neighbours of(const Search<WideKey>& search, Extent gaps) {
    return {search.high - gaps.least, search.high - gaps.greatest};
  }
};

}  // namespace cupyprims::detail
