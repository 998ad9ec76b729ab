// In a stable sort of bare floats, the only ties that show are among the zeros and among the NaNs,
// and only if their bits differ. count_buckets.cu counts them, and ties.cu puts them in order.
#pragma once

#include "sort/buckets/job.cuh"

namespace cupyprims::detail {

constexpr Key kDoubledInfinity = Key(~Map::kNansPerSign) * 2;  // doubling drops the sign

// Unlike `Map::can_tie`, these take an element's own bits, and then need only two instructions.
__device__ __forceinline__ bool is_zero(Key bits) { return Key(bits * 2) == 0; }
__device__ __forceinline__ bool is_nan(Key bits) { return Key(bits * 2) > kDoubledInfinity; }
__device__ __forceinline__ bool is_tie(Key bits) { return Key(bits * 2 - 1) >= kDoubledInfinity; }

// Kind 0 is the zeros, and kind 1 the NaNs. A tile's two counts are the halves of one word.
__device__ __forceinline__ u32 ties_of_kind(u32 counts, u32 kind) {
  return u16(counts >> 16 * kind);
}

// A sort in place saves a few ties in the look-back table, which it does not need. Many are pivots,
// and fit where those would lie in the spare buffer: the zeros at the start, and the NaNs at the
// end.
__device__ __forceinline__ bool are_many(const Ties& ties, const BucketJob& job) {
  return ties.differ() && ties.count > job.most_saved_ties;
}

__device__ __forceinline__ bool can_save_ties(const RowState& row, const BucketJob& job) {
  u64 needed = row.keys_in_buckets;
  for (const Ties& ties : row.ties) needed += are_many(ties, job) ? ties.count : 0;
  return needed <= job.length;
}

__device__ __forceinline__ Key* saved_ties(const BucketMemory& memory, const BucketJob& job,
                                           u32 row, u32 kind) {
  const RowState& state = RowTables(memory, job, row).state();
  if (!are_many(state.ties[kind], job)) {
    return static_cast<Key*>(memory.tile_status) + (2 * row + kind) * job.most_saved_ties;
  }
  const u64 start = kind ? job.length - state.ties[kind].count : state.keys_in_buckets;
  return memory.spare_keys + row * job.length + start;
}

// What one thread has seen of a row's ties.
class TieCounter {
 public:
  __device__ __forceinline__ void add(Key bits) {
    if (is_zero(bits)) note(0, bits);
    if (is_nan(bits)) note(1, bits);
  }

  // Whole warps call these two.
  __device__ __forceinline__ void close_tile(u32& total) {
    const u32 counts = warp_sum(in_tile_);
    if (lane_id() == 0 && counts) atomicAdd(&total, counts);
    for (u32 kind = 0; kind < 2; ++kind) seen_[kind].count += ties_of_kind(counts, kind);
    in_tile_ = 0;
  }

  __device__ __forceinline__ void close_row(Ties (&totals)[2]) const {
    for (u32 kind = 0; kind < 2; ++kind) {
      if (seen_[kind].count == 0) continue;
      const Key set = warp_or(seen_[kind].set_bits), clear = warp_or(seen_[kind].clear_bits);
      if (lane_id() > 0) continue;
      atomicOr(&totals[kind].set_bits, set);
      atomicOr(&totals[kind].clear_bits, clear);
      atomicAdd(&totals[kind].count, seen_[kind].count);
    }
  }

 private:
  __device__ __forceinline__ void note(u32 kind, Key bits) {
    in_tile_ += 1 << 16 * kind;
    seen_[kind].set_bits |= bits;
    seen_[kind].clear_bits |= ~bits;
  }

  Ties seen_[2] = {};
  u32 in_tile_ = 0;
};

}  // namespace cupyprims::detail
