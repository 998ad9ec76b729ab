// What the kernels of the bucket sort share. docs/architecture.md describes the whole sort.
//
// A curve divides the keys of one row among buckets that a block can sort. Adjacent buckets form
// groups: one partition brings each group together, if there are several, and another each bucket.
//
// Parameters: Dtype, kPayloadKind (nothing or an index), Payload, Result, kWritesKeys (see
// RecordIo); kLevels and kCellBits (see Curve); kMostTies (see ties.cuh) and kStateBytes.
#pragma once

#include "block/histogram.cuh"
#include "common/keys.cuh"
#include "sort/buckets/curve.cuh"
#include "sort/buckets/tiling.cuh"
#include "sort/record_io.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;
using Key = Map::Key;
using KeyCurve = Curve<Key, kLevels, kCellBits>;
using BucketIo = RecordIo<Map, kPayloadKind, Payload, Result, kWritesKeys>;
using Record = BucketIo::Record;

constexpr bool kIsIndexed = kPayloadKind == PayloadKind::kIndex;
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

// The range of some sampled keys, and how often they repeat. All zeros summarise no keys, which is
// why the least key is kept inverted.
struct Summary {
  Key greatest, inverted_least, varying_bits;
  u32 equal_pairs;  // how often two lanes of a warp held equal keys

  __device__ __forceinline__ void add(const Summary& other) {
    atomicMax(&greatest, other.greatest);
    atomicMax(&inverted_least, other.inverted_least);
    atomicOr(&varying_bits, other.varying_bits);
    atomicAdd(&equal_pairs, other.equal_pairs);
  }
};

// What one kernel learns and later ones need.
struct BucketState {
  u32 arrivals[kSampleRounds + 2];

  Summary sample;
  u32 sample_counts[kLevels + 1][KeyCurve::kCells];
  KeyCurve::Frame frame;
  KeyCurve::Tables tables;

  u64 merge_cost;
  u32 chunks;
  u32 group_cursors[kMostGroups];  // each group's start; the first partition moves it to its end

  u32 tie_count, ties_differ;
  Tie ties[kMostTies + 1];
};

static_assert(sizeof(BucketState) <= kStateBytes);

// The last partition writes the odd buffer, and one before it the even one.
struct BucketMemory : Memory {
  // All zero when the sort starts.
  BucketState* state;
  u32* bucket_cursors;  // each bucket's count, then its start, and at last its end
  Chunk* chunks;        // of the buckets that overflow

  // Sorted chunks wait here to be merged, in the columns that are no part of the results.
  __device__ __forceinline__ BucketIo::Buffer sorted_chunks() const {
    return {even_buffer.keys, odd_buffer.payloads};
  }
};

struct BucketJob : Job {
  u64 buckets, groups;
  u64 bucket_shift, group_shift;  // turn the curve's height into a bucket or a group
  u64 capacity;                   // the records that finish.cu sorts in one block
  u64 samples, sample_spacing;
  u64 least_varying_digits;  // with fewer, sorting by digits takes fewer passes
  u64 most_equal_keys;       // equal keys share a bucket, so more would overflow it
  u64 most_merge_cost;
  u64 give_up_count;  // a block that counts so many in one bucket gives up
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
