// What the kernels of the bucket sort share. cupyprims/_sort/regimes/buckets.py mirrors these
// layouts, and docs/architecture.md tells the whole story.
//
// A curve divides the keys of one row among buckets that a block can sort. Adjacent buckets form
// groups: one partition brings each group together, if there are several, and another each bucket.
//
// Parameters: Dtype, kCargo (nothing or an index), Payload, Result, kWritesKeys (see Route);
// kLevels and kCellBits (see Curve); kMostTies (see ties.cuh) and kLedgerBytes.
#pragma once

#include "buckets/curve.cuh"
#include "buckets/tiling.cuh"
#include "common/keys.cuh"
#include "sort/route.cuh"
#include "sort/tally.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;
using KeyCurve = Curve<Key, kLevels, kCellBits>;
using BucketRoute = Route<Map, kCargo, Payload, Result, kWritesKeys>;
using Record = BucketRoute::Record;

constexpr bool kIsIndexed = kCargo == Cargo::kIndex;
constexpr u32 kMostGroups = 512;
constexpr u32 kSampleRounds = kLevels + 2;

// What a block sorts: a bucket, or as much of it as the block holds.
struct alignas(16) Chunk {
  Span span, bucket;
};

struct Tie {
  u32 position;
  Key bits;
};

// Of some of the sampled keys; all zero for none.
struct Description {
  Key greatest, inverted_least, varying_bits;
  u32 twins;  // for each key, the other lanes that saw its equal

  __device__ __forceinline__ void add(const Description& other) {
    atomicMax(&greatest, other.greatest);
    atomicMax(&inverted_least, other.inverted_least);
    atomicOr(&varying_bits, other.varying_bits);
    atomicAdd(&twins, other.twins);
  }
};

// What one kernel learns and later ones need.
struct Ledger {
  u32 arrivals[kSampleRounds + 2];

  Description sample;
  u32 sample_counts[kLevels + 1][KeyCurve::kCells];
  KeyCurve::Frame frame;
  KeyCurve::Tables tables;

  u64 merge_cost;
  u32 chunks;
  u32 group_cursors[kMostGroups];  // starts, and after the first partition ends

  u32 tie_count, ties_differ;
  Tie ties[kMostTies + 1];
};

static_assert(sizeof(Ledger) <= kLedgerBytes);

// The last partition writes the odd buffer, and one before it the even one.
struct BucketMemory : Memory {
  // All zero when the sort starts.
  Ledger* ledger;
  u32* bucket_cursors;  // counts, then starts, and after the last partition ends
  Chunk* chunks;        // of the buckets that overflow

  // Where such chunks wait to be merged: the columns that are no part of the results.
  __device__ __forceinline__ BucketRoute::Buffer sorted_chunks() const {
    return {even_buffer.keys, odd_buffer.payloads};
  }
};

struct BucketJob : Job {
  u64 buckets, groups;
  u64 bucket_shift, group_shift;  // from the curve's height to their numbers
  u64 capacity;                   // of a block that finishes, in records
  u64 samples, sample_spacing;
  u64 least_varying_digits;  // with fewer, sorting by digits takes fewer passes
  u64 most_equal_keys;       // they share a bucket
  u64 most_merge_cost;
  u64 hopeless_count;  // of one bucket, in one part of the keys
  Windows windows;

  __device__ __forceinline__ u32 first_bucket_of(u32 group) const {
    return group << u32(group_shift - bucket_shift);
  }

  __device__ __forceinline__ u32 chunks_in(u32 size) const {
    return (size - 1) / u32(capacity) + 1;
  }

  // The searches that merging a bucket takes: one for each of its keys in each of its other chunks.
  __device__ __forceinline__ u64 merge_cost_of(u32 size) const {
    return u64(size) * (chunks_in(size) - 1);
  }

  // An index settles ties, so zeros and NaNs are merged at once.
  __device__ __forceinline__ Key key_of(Key bits) const {
    const Key key = Map::encode(bits, Key(flip));
    return kIsIndexed ? Map::merge_ties(key) : key;
  }
};

}  // namespace cupyprims::detail
