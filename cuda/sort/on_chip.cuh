// What the kernels that sort whole rows on chip share: their arguments, and the way in and out.
//
// A block reads all of its rows before it writes any, so the results may replace the input.
//
// Parameters: Dtype; Count and kRank (see Rows); kKeyWalk, kValueWalk and kResultWalk;
// kTracksOrigins (the sort finds each element's position in the input, and results are gathered by
// that; otherwise it sorts bare keys and decodes them); Piece (the unit in which values move, or
// `void` if there are none) and Index (of the indices that are returned otherwise); kWritesRanks
// (the payloads are each element's rank instead, in the order of the input).
#pragma once

#include "block/tile.cuh"
#include "common/order.cuh"
#include "rows/survey.cuh"
#include "sort/tile_runs.cuh"

#include "parameters"

namespace cupyprims::detail {

using Key = KeyMap<Dtype, Nans::kLast>::Key;

enum Array { kKeys, kValues, kSortedKeys, kPayloads, kArrays };

struct Memory {
  u8* arrays[kArrays];  // null where there is none
};

struct Job {
  Rows<Count, kRank, kArrays> rows;
  Order<Dtype> order;
  i64 range_mask;  // the key bits that count
  u64 begin_bit, end_bit;
  u64 pieces;     // in a value
  Listed listed;  // with segments, `rows` is the whole array as one row
  RankRule rank_rule;

  __device__ __forceinline__ Key comparable(Key bits) const {
    const Key key = order.encode(bits);
    if constexpr (!kTracksOrigins) return key;
    constexpr bool kMayHaveRange = !KeyMap<Dtype, Nans::kLast>::kIsFloat;  // only integers take one
    return order.merge_ties(key) & (kMayHaveRange ? Key(range_mask) : kAllOnes<Key>);
  }

  // Undoes `comparable`, for a bare key.
  __device__ __forceinline__ Key bits_of(Key key) const { return order.decode(key); }
};

template <class Shape>
struct Staging {
  union {
    Key keys[Shape::kSlots];
    Choose<kIsVoid<Piece>, u8, Piece> pieces[Shape::kSlots];
    Choose<kWritesRanks, RankTables<Shape>, u8> rank_tables;
  };
  u16 origins[kTracksOrigins ? Shape::kSlots : 1];
};

// What a sort leaves in `Staging::keys`: the elements' own bits, or their comparable keys. Bits
// are in sorted order only if the keys are bare.
enum class Staged { kBits, kComparable };

// A block's rows, on their way through shared memory.
template <class Shape>
class StagedRows {
 public:
  using OwnTile = Tile<Shape, Count, kRank, kArrays>;

  __device__ __forceinline__ StagedRows(const Memory& memory, const Job& job,
                                        Staging<Shape>& staging, const OwnTile& tile)
      : memory_(memory), job_(job), staging_(staging), tile_(tile) {}

  __device__ __forceinline__ u32 length() const { return tile_.length(); }

  // Stages the input's bits. Filler has the greatest key, and loses ties because it comes last.
  __device__ __forceinline__ void read() const {
    const Key filler = job_.bits_of(kAllOnes<Key>);
    tile_.template load<kKeyWalk>(memory_.arrays[kKeys], kKeys, staging_.keys, filler);
  }

  template <Staged kStaged>
  __device__ __forceinline__ void write() const {
    if constexpr (kWritesRanks) {
      write_ranks<kStaged>();
    } else if constexpr (!kTracksOrigins) {
      store(kSortedKeys, [&](Cell cell) {
        const Key staged = staging_.keys[Shape::slot(cell)];
        return kStaged == Staged::kBits ? staged : job_.bits_of(staged);
      });
    } else {
      if (memory_.arrays[kSortedKeys]) {
        if constexpr (kStaged != Staged::kBits) {  // merged ties cannot be decoded
          read();
          __syncthreads();
        }
        store(kSortedKeys,
              [&](Cell cell) { return canonical(Dtype(), staging_.keys[slot_of_origin(cell)]); });
      }
      if (memory_.arrays[kPayloads]) write_payloads<Piece>();
    }
  }

 private:
  template <Staged kStaged>
  __device__ __forceinline__ void write_ranks() const {
    const auto key_at = [&](Cell cell) {
      if (kStaged == Staged::kComparable) return staging_.keys[Shape::slot(cell)];
      return job_.comparable(staging_.keys[slot_of_origin(cell)]);
    };
    const RankRule& rule = job_.rank_rule;
    const TileRuns<Shape> runs(rule, length(), key_at,
                               [&](Key key) { return job_.order.is_nan(key); });
    auto& tables = staging_.rank_tables;
    runs.write_codes(tables, [&](Cell cell) { return slot_of_origin(cell); });
    store(kPayloads, [&](Cell cell) { return rule.bits_of(tables.codes[Shape::slot(cell)]); });
  }

  template <class AnyPiece>
  __device__ __forceinline__ void write_payloads() const {
    if constexpr (kIsVoid<AnyPiece>) {
      store(kPayloads, [&](Cell cell) { return Index(staging_.origins[Shape::slot(cell)]); });
    } else {
      for (u32 offset = 0; offset < job_.pieces * sizeof(AnyPiece); offset += sizeof(AnyPiece)) {
        __syncthreads();
        tile_.template load<kValueWalk>(memory_.arrays[kValues] + offset, kValues, staging_.pieces);
        __syncthreads();
        store(kPayloads, [&](Cell cell) { return staging_.pieces[slot_of_origin(cell)]; }, offset);
      }
    }
  }

  __device__ __forceinline__ u32 slot_of_origin(Cell cell) const {
    return Shape::slot({cell.row, staging_.origins[Shape::slot(cell)]});
  }

  template <class Element>
  __device__ __forceinline__ void store(Array array, Element element, u32 offset = 0) const {
    tile_.template store<kResultWalk>(memory_.arrays[array] + offset, array, element);
  }

  const Memory& memory_;
  const Job& job_;
  Staging<Shape>& staging_;
  const OwnTile tile_;
};

}  // namespace cupyprims::detail
