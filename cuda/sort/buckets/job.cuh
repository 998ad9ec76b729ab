// What the kernels of the bucket sort share. docs/architecture.md describes the whole sort.
//
// Each row has a curve, which divides its keys among buckets that a block can sort, and pivots that
// need no sorting.
//
// Parameters: Dtype; kMergesTies (a payload shows the order of the zeros and of the NaNs, so each
// kind counts as one key); kUsualLevels (see Curve).
#pragma once

#include "common/keys.cuh"
#include "sort/buckets/curve.cuh"
#include "sort/job.cuh"
#include "sort/records.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;
using KeyCurve = Curve<Key, kUsualLevels>;

constexpr u32 kMostGroups = 512, kMostPivots = 512, kMostBucketPasses = 3;
constexpr int kBatch = 4;  // records whose lookups are in flight together; 2 to 8 are within 2%

__device__ __forceinline__ Key comparable(Key key) {
  return kMergesTies ? Map::merge_ties(key) : key;
}

// A binary search: how many numbers below `size` pass the test. Those that pass must come first.
template <class Test>
__device__ __forceinline__ u32 count_leading(u32 size, Test passes) {
  u32 count = 0;
  for (; size > 0; size /= 2) count += passes(count + size / 2) ? size - size / 2 : 0;
  return count;
}

struct BucketSpan {
  u32 start, size;

  __device__ __forceinline__ u32 end() const { return start + size; }
};

// A bucket, or the records of one pivot. Its two starts are positions in its row.
struct alignas(16) Bucket {
  u32 row, size;
  // In a buffer, which has the buckets first and then any pivots. An ordinary bucket that is
  // finished in place has its `result_start` here too.
  u32 start;
  u32 result_start;
};

// What one kernel learns about all the rows, for later ones.
struct BucketState {
  u64 cost;            // for a key of each row, in hundredths of a pass over a digit
  u32 varying_digits;  // a bit for each digit in which the sampled keys of some row differ
  u32 sample_refuses, count_refuses;  // each would leave a block too much to do
  u32 counted_rows;
  u32 has_pivots;
  u32 buckets, oversized_buckets;  // the lengths of the two lists
  u32 parks_pivots;                // see stable_partition.cu
  u32 tickets[kMostBucketPasses], bucket_tickets;
  BucketSpan groups[kMostGroups];  // of the only row
  u32 group_cursors[kMostGroups];

  __device__ __forceinline__ bool has_only_pivots() const { return !(buckets | oversized_buckets); }
};

// The zeros of a row, or its NaNs.
struct Ties {
  Key set_bits, clear_bits;  // the bits that are one in any of them, and those that are zero in any
  u32 count;

  __device__ __forceinline__ bool differ() const { return set_bits & clear_bits; }
};

struct RowState {
  u32 sample_arrivals, count_arrivals;
  u32 keys_in_buckets;  // that is, all but the pivots
  Ties ties[2];
};

// All of this is zero when the sort starts, except for `spare_keys`.
struct BucketMemory : Memory {
  BucketState* state;
  u8* row_tables;   // these share the memory of `histograms`
  Bucket* buckets;  // the list of oversized ones comes before this address, in reverse
  Key* spare_keys;  // scratch memory that neither the input nor the results share
};

// Takes the remainder of a division, or a byte of its quotient, without a branch.
struct DigitRule {
  u32 inverse, number_factor, quotient_factor, shift;

  __device__ __forceinline__ u32 operator()(u32 number) const {
    return u8((number * number_factor + __umulhi(number, inverse) * quotient_factor) >> shift);
  }
};

struct BucketJob : Job {
  u64 rows;
  CurveShape curve;

  // Where a row's tables lie, in bytes from its `RowState`.
  u64 fit_offset, cursors_offset, pivot_runs_offset, extra_offset, row_bytes;

  u64 capacity;        // the records that a block sorts at once
  u64 largest_bucket;  // a larger one would keep its block busy for too long
  u64 samples;         // of each row
  u64 passes;          // how many partitions bring a bucket together

  u64 is_stable;          // whether those are stable_partition.cu's
  u64 finishes_in_place;  // whether the last of them writes the keys to the results

  u64 first_radix, first_radix_inverse;  // see `digit_rule`
  u64 group_bits;                        // of a bucket's number within its group; see partition.cu
  u64 most_saved_ties;                   // see ties.cuh

  __device__ __forceinline__ u32 first_pivot() const { return curve.first_pivot(); }

  // A stable partition goes by these digits of a bucket's number. The first has fewer values than
  // a byte, and leaves the rest to the pivots.
  __device__ __forceinline__ DigitRule digit_rule(u32 pass) const {
    const u32 inverse = u32(first_radix_inverse);
    if (pass == 0) return {inverse, 1, 0 - u32(first_radix), 0};
    return {inverse, 0, 1, (pass - 1) * kDigitBits};
  }

  __device__ __forceinline__ Key key_of(Key bits) const {
    return comparable(Map::encode(bits, Key(flip)));
  }
};

class RowTables {
 public:
  __device__ __forceinline__ RowTables(const BucketMemory& memory, const BucketJob& job, u32 row)
      : start_(memory.row_tables + row * job.row_bytes), job_(job) {}

  __device__ __forceinline__ RowState& state() const { return *at<RowState>(0); }
  __device__ __forceinline__ KeyCurve curve() const {
    return {at<Fit<Key>>(job_.fit_offset), job_.curve};
  }

  // The count of each class. For a bucket that is then replaced by where its next record goes.
  __device__ __forceinline__ u32* cursors() const { return at<u32>(job_.cursors_offset); }

  // Where each pivot's records lie.
  __device__ __forceinline__ Bucket* pivot_runs() const {
    return at<Bucket>(job_.pivot_runs_offset);
  }

  // Records with payloads have these, for each pass of stable_partition.cu.
  __device__ __forceinline__ u32* digit_starts(u32 pass) const {
    return at<u32>(job_.extra_offset) + pass * kDigits;
  }

  // A stable sort of bare floats has these instead; see ties.cu.
  __device__ __forceinline__ u32* ties_in_tiles() const { return at<u32>(job_.extra_offset); }

 private:
  template <class T>
  __device__ __forceinline__ T* at(u64 offset) const {
    return reinterpret_cast<T*>(start_ + offset);
  }

  u8* const start_;
  const BucketJob& job_;
};

static_assert(sizeof(RowState) <= 64 && sizeof(Fit<Key>) <= 48 && sizeof(BucketState) <= 6400,
              "cupyprims/_sort/regimes/bucket_layout.py allows for these sizes");

}  // namespace cupyprims::detail
