// What the kernels of one sort share. cupyprims/_sort/plan.py mirrors these layouts.
#pragma once

#include "common/types.cuh"

namespace cupyprims::detail {

constexpr int kDigitBits = 8;
constexpr int kDigits = 1 << kDigitBits;
constexpr int kMaxPasses = 64 / kDigitBits;

// What travels with each key.
enum class Cargo {
  kNothing,
  kIndex,         // its position in the input
  kValue,         // the caller's value
  kIndexOfValue,  // its position, traded for the caller's value on the way out
};

// Device-side state, all zero when the sort starts.
struct Control {
  u64 digit_starts[kMaxPasses][kDigits];  // counts, until the histogram's last block scans them
  u32 tickets[kMaxPasses];
  u32 histogram_arrivals;
  u32 active_passes;  // a bit for each pass that runs
};

struct Columns {
  void* keys;
  void* payloads;
};

struct Job {
  Columns input;
  Columns output;
  Columns even_buffer;  // written when an even number of passes remains; may share the output
  Columns odd_buffer;
  Control* control;
  void* tile_status;  // all zero when the sort starts
  u64 length;
  u64 flip;        // all ones to descend
  u64 range_mask;  // the key bits that count
  u64 begin_bit;
  u64 overlaps;  // whether the output overlaps the input
};

struct Pass {
  u64 sorted_mask;  // the key bits that are in order once this pass is done
  u64 number;
  u64 shift;
  u64 digit_mask;
};

}  // namespace cupyprims::detail
