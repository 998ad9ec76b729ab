// What the kernels that sort long rows share. The rows follow one another without gaps, in every
// array.
#pragma once

#include "common/axes.cuh"
#include "rows/survey.cuh"

namespace cupyprims::detail {

constexpr int kDigitBits = 8;
constexpr int kDigits = 1 << kDigitBits;
constexpr int kMaxPasses = 128 / kDigitBits;

// What travels with each key.
enum class PayloadKind {
  kNothing,
  kIndex,         // its position in its row of the input
  kValue,         // the caller's value
  kIndexOfValue,  // its position, by which the last pass gathers the caller's value
};

// How the rows get sorted. The kernels of every strategy are launched, and return at once unless it
// is theirs. Sorting by digits comes last, and takes whatever no other has.
enum class Strategy : u32 { kDigits, kCopy, kBuckets };

struct Control {
  Strategy strategy;
  u32 has_descent, blocks_in_order;  // see presorted.cu
  u32 tickets[kMaxPasses], finished_tiles[kMaxPasses];
  u32 varying_digits;  // a bit for each pass whose digit varies within some row
};

template <class Key, class Offset>
struct RowHistogram {
  // Counts, until the row's last block turns them into offsets from the start of the first row.
  Offset digit_starts[sizeof(Key)][kDigits];
  alignas(16) u32 arrivals;
};

struct Columns {
  void* keys;
  void* payloads;
};

struct Memory {
  Columns input;
  Columns output;
  Columns even_buffer;  // written when an even number of passes remains; may share the output
  Columns odd_buffer;

  // All zero when the sort starts.
  Control* control;
  void* histograms;
  void* tile_status;

  // If the rows are long segments, each of their parts is a tile, and `Job` has only bounds for the
  // length and the tiles. Otherwise this is null.
  const Survey* survey;
};

struct Job {
  u64 length;  // of a row
  u64 tiles;   // of all rows
  Divisor<u32> tiles_in_row;
  Divisor<u32> histogram_blocks_in_row;
  i64 flip;        // as in common/order.cuh
  i64 range_mask;  // the key bits that count
  u64 begin_bit;
  u64 overlaps;  // whether the even buffer overlaps the input
};

struct Pass {
  u64 sorted_mask[2];  // the key bits that are in order once this pass is done
  u64 number;
  u64 shift;
  u64 digit_mask;
  // Passes take the rows from either end in turn, and so begin with those that are still in cache.
  i64 first_row, row_step;
};

}  // namespace cupyprims::detail
