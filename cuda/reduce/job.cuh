// The arguments of every kernel for extremes, and how each writes its results.
//
// Outputs are numbered in the input's memory order. An element's position counts along the reduced
// axes in logical order, so the lesser position wins a tie whatever the strides.
//
// Parameters: those of found.cuh; Count (holds any output's number or position), kReadsFlip (from
// the job; if not, it is kFlip), kKeptRank, kReducedRank, kResultRank, kAlignedInput,
// kAlignedResults, kPartialBytes; and four dtypes: Source (the input's, with its sign), Difference
// (in which ptp subtracts), Value and Index (the results').
#pragma once

#include "common/arithmetic.cuh"
#include "common/axes.cuh"
#include "common/cast.cuh"
#include "reduce/found.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

enum ReducedMap { kBytes, kIndices };

// The results are the value of each side, and then its index if positions are tracked.
constexpr int kResults = kSides * (1 + kTracksPositions);

// What one of several blocks that share an output has found.
using Partial = Found<Count>;
static_assert(sizeof(Partial) == kPartialBytes);

struct Scratch {
  alignas(16) u32 arrivals;      // zero before a launch, and zero again after it
  alignas(16) Partial parts[1];  // [split][output]
};

struct Memory {
  const u8* input;
  Scratch* scratch;       // null unless blocks share outputs
  u8* results[kResults];  // null where the caller does not want one
};

struct Job {
  i64 input_offset;  // bytes from the input's pointer to the first element of output zero
  u64 outputs, length;
  u64 flip;                 // of the first side; a signed integer's also has its sign bit
  u64 subtracts;            // for ptp: both values go to one array, the second less the first
  Divisor<u32> splits;      // how many blocks share an output
  u64 last_block_combines;  // whether the last block combines their parts, and not combine.cu
  Axes<Count, kKeptRank, 1> kept;
  Axes<Count, kReducedRank, 2> reduced;  // broadcast axes are left out, but count in `kIndices`
  Axes<Count, kResultRank, kResults> results;
  i64 result_offsets[kResults];
};

struct Extreme {
  Bits bits;
  i64 index;
};

struct Search {
  const Memory& memory;
  const Job& job;

  __device__ __forceinline__ const u8* first_element(Count output) const {
    return memory.input + job.input_offset + job.kept.offset(output);
  }

  __device__ __forceinline__ Flip flip() const { return Flip(kReadsFlip ? job.flip : kFlip); }

  __device__ __forceinline__ bool wants_values() const {
    return kSides == 2 || !kTracksPositions || memory.results[0];
  }

  // `skipped` means that NaNs are skipped and the output has nothing else.
  __device__ __forceinline__ i64 index_of(Count position, bool skipped) const {
    return skipped ? -1 : job.reduced.offset(position, kIndices);
  }

  template <class T>
  __device__ __forceinline__ void store_result(int result, Count output, T value) const {
    u8* first = memory.results[result] + job.result_offsets[result];
    store_element<kAlignedResults>(first + job.results.offset(output, result), value);
  }

  __device__ __forceinline__ void store_index(int side, Count output, i64 index) const {
    store_result(kResults - kSides + side, output, cast<Index, Signed<u64>>(index));
  }

  static __device__ __forceinline__ Value::Key range_of(Bits least, Bits most) {
    return cast<Value, Difference>(
        subtract(Difference(), cast<Difference, Source>(most), cast<Difference, Source>(least)));
  }

  __device__ __forceinline__ void store(Count output, const Extreme (&extremes)[kSides]) const {
    // A search of complex numbers tracks positions even if no index is wanted.
    constexpr bool kMaySubtract = kSides == 2 && (kIsComplex<Dtype> || !kTracksPositions);
#pragma unroll
    for (int i = 0; i < kSides; ++i) {
      const auto [bits, index] = extremes[i];
      auto value = cast<Value, Source>(bits);
      if (kMaySubtract && i && job.subtracts) value = range_of(extremes[0].bits, bits);
      if (wants_values()) store_result(i, output, value);
      if (kTracksPositions && (!kIsComplex<Dtype> || memory.results[kResults - 1])) {
        store_index(i, output, index);
      }
    }
  }

  __device__ __forceinline__ i64 index_of(const Partial::Best& best) const {
    return index_of(best.position(), kNans == Nans::kLast && Order::is_nan(best.key()));
  }

  // A key does not tell the two zeros or the NaNs apart, so those are read again.
  __device__ __forceinline__ void finish(Count output, const Partial& found) const {
    if (!wants_values()) return store_index(0, output, index_of(found.sides[0]));
    Extreme extremes[kSides];
#pragma unroll
    for (int i = 0; i < kSides; ++i) {
      const Key key = found.sides[i].key();
      const Count position = found.sides[i].position();
      extremes[i].index = index_of(found.sides[i]);
      extremes[i].bits = Order::can_decode(key)
                             ? Order::decode(key, flip_of(i, flip()))
                             : load_element<Bits, kAlignedInput>(
                                   first_element(output) + job.reduced.offset(position, kBytes));
    }
    store(output, extremes);
  }

  // Finishes an output, or leaves this block's part of it to be combined with the others.
  __device__ __forceinline__ void submit(Count output, u32 split, const Partial& found) const {
    if (memory.scratch) {
      (memory.scratch->parts + split * job.outputs)[output] = found;
    } else {
      finish(output, found);
    }
  }

  // The last block resets the counter, which spares the next launch a memset.
  __device__ __forceinline__ bool is_last_block() const {
    if (!arrives_last(&memory.scratch->arrivals)) return false;
    if (threadIdx.x == 0) memory.scratch->arrivals = 0;
    return true;
  }

  // Returns the best of those parts of an output that fall to the calling member of the team.
  __device__ __forceinline__ Partial best_part(Count output, Team team) const {
    constexpr int kAtOnce = sizeof(Partial) <= 16 ? 8 : 2;
    const u32 splits = job.splits.value;
    auto best = Partial::nothing();
    for (u32 first = team.member(); first < splits; first += kAtOnce * team.size()) {
      Partial parts[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const u32 split = lesser(first + i * team.size(), splits - 1);  // may repeat
        parts[i] = (memory.scratch->parts + split * job.outputs)[output];
      }
#pragma unroll
      for (const Partial& part : parts) best.consider(part);
    }
    return best;
  }

  // The whole block calls it, after it has submitted all that it found.
  __device__ __forceinline__ void combine_if_last() const {
    if (!job.last_block_combines || !is_last_block()) return;
    const u32 outputs = job.outputs;
    Team team{0, 0};
    while (team.size() < kLanes && team.teams_in_block() >= 2 * outputs) ++team.high;
    for (u32 round = 0; round < outputs; round += team.teams_in_block()) {
      const u32 output = round + team.slot();
      const auto best = team.fold_in_warp(best_part(lesser(output, outputs - 1), team));
      if (output < outputs && team.member() == 0) finish(output, best);
    }
  }
};

}  // namespace cupyprims::detail
