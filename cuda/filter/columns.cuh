// The two ways in which a thread reads and writes a column: any element, or four bytes at once.
//
// Parameters: those of offsets.cuh; kAligned; kColumnWidth, 1 or 4.
#pragma once

#include "common/cast.cuh"
#include "common/ptx.cuh"
#include "filter/offsets.cuh"

namespace cupyprims::detail {

template <class Bits>
__device__ __forceinline__ Bits read_at(const Memory& memory, Offset row, Offset column,
                                        Bits fill) {
  if (kHasFill && !(row.exists() && column.exists())) return fill;
  return load_element<Bits, kAligned>(global_base(memory.input + column.bytes) + row.bytes);
}

template <class Bits>
__device__ __forceinline__ void write_at(const Memory& memory, Offset row, Offset column,
                                         Bits bits) {
  u8* const address = global_base(memory.output + column.bytes) + row.bytes;
  if (row.exists() && column.exists()) store_element<kAligned>(address, bits);
}

struct ElementColumn {
  using Loaded = Key;

  Offset offset;

  static __device__ __forceinline__ ElementColumn of(const Corner& region, u32 column) {
    return {region.input_offset<ColumnAxes>(column)};
  }

  __device__ __forceinline__ Loaded read(const Memory& memory, Offset row) const {
    return read_at(memory, row, offset, Key(memory.fill));
  }

  __device__ __forceinline__ Key encode(Loaded bits) const { return Map::encode(bits, kFlip); }

  // Makes a word for shared memory from what each tile of a pair has encoded.
  static __device__ __forceinline__ Word join(Key low, Key high, int) {
    return kKeysPerWord == 2 ? __byte_perm(low, high, 0x5410) : low;
  }

  static __device__ __forceinline__ auto decode(const Word* words, int half) {
    return cast<Result, Dtype>(Map::decode(key_in(words[0], half), kFlip));
  }
};

// One byte at a time, the count of loads and stores would limit the speed. This takes rows that are
// whole aligned words. Under any border, four adjacent columns then come from at most two words.
struct ByteColumns {
  struct Loaded {
    u32 first, last;
  };

  Offset first, last;
  u32 selector;

  static __device__ __forceinline__ ByteColumns of(const Corner& region, u32 column) {
    ByteColumns made{};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const i64 bytes = region.input_offset<ColumnAxes>(column + i).bytes;
      made.last = {bytes & ~3};
      if (i == 0) made.first = made.last;
      made.selector |= ((bytes & 3) + (made.last.bytes != made.first.bytes ? 4 : 0)) << 4 * i;
    }
    return made;
  }

  __device__ __forceinline__ Loaded read(const Memory& memory, Offset row) const {
    const u32 fill = repeated(u8(memory.fill));
    const bool needs_last = kPiece(kLastAxis) > 1 && selector & 0x4444;
    return {read_at(memory, row, first, fill), needs_last ? read_at(memory, row, last, fill) : 0};
  }

  __device__ __forceinline__ u32 encode(Loaded words) const {
    return Map::line_up_word(__byte_perm(words.first, words.last, selector), repeated(u8(kFlip)));
  }

  // A key fills both bytes of its half, which keeps the order.
  static __device__ __forceinline__ Word join(u32 low, u32 high, int i) {
    return __byte_perm(low, high, 0x4400 + 0x1111 * i);
  }

  static __device__ __forceinline__ u32 decode(const Word* words, int half) {
    const u32 keys = __byte_perm(__byte_perm(words[0], words[1], 0x6240),
                                 __byte_perm(words[2], words[3], 0x6240), half ? 0x7632 : 0x5410);
    return (keys ^ repeated(u8(Map::encode(0, kFlip)))) &
           repeated(u8(kIsSame<Dtype, Bool> ? 1 : 255));
  }
};

using Column = Choose<kColumnWidth == 4, ByteColumns, ElementColumn>;

}  // namespace cupyprims::detail
