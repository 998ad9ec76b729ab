// A merge sort by several keys, for arrays so short that a radix sort by each key would spend its
// time on launches.
//
// What moves is a record: an index, and the first 12 bytes of its keys. Only records that tie in
// those read the keys again. No two records are equal, so a record's place in a merge is how many
// of each run come before it, and every thread finds that alone.
//
// Parameters: Index (of the result) and kMostStacks.
#pragma once

#include "common/axes.cuh"
#include "common/order.cuh"

#include "parameters"

namespace cupyprims::detail {

constexpr u32 kPrefixBytes = 12;

struct alignas(16) Record {
  u64 high, low;  // the index is the last word

  __device__ __forceinline__ u32 index() const { return u32(low); }
};

// Keys of one real dtype that are evenly spaced in memory, from the most significant on.
struct Stack {
  const u8* first;
  u64 count;
  i64 between_keys, between_elements;
  u64 size, is_bool;
  OrderFields order;

  __device__ __forceinline__ u64 key_at(u32 number, u32 index) const {
    const u8* const element = first + number * between_keys + index * between_elements;
    if (size == 8) return key_of(load_element<u64, true>(element));
    if (size == 4) return key_of(load_element<u32, true>(element));
    if (size == 2) return key_of(load_element<u16, true>(element));
    return key_of<u8>(is_bool ? *element != 0 : *element);
  }

 private:
  template <class Bits>
  __device__ __forceinline__ Bits key_of(Bits bits) const {
    const Order<AnyReal<Bits>> any{order};
    return any.merge_ties(any.encode(bits));
  }
};

struct Keys {
  u64 length;
  u64 exceed_prefix;
  u64 stack_count;
  Stack stacks[kMostStacks];

  __device__ __forceinline__ Record record_of(u32 index) const {
    u128 prefix = 0;
    for_each_until([&](const Stack& stack, u32 number, u32 end) {
      prefix |=
          u128(stack.key_at(number, index)) << (128 - 8 * stack.size) >> 8 * (end - stack.size);
      return end >= kPrefixBytes;
    });
    return {u64(prefix >> 64), u64(prefix) >> 32 << 32 | index};
  }

  __device__ __forceinline__ bool precedes(Record a, Record b) const {
    if (a.high != b.high) return a.high < b.high;
    bool is_before = a.low < b.low;
    if (!exceed_prefix || top_word(a.low) != top_word(b.low)) return is_before;
    for_each_until([&](const Stack& stack, u32 number, u32 end) {
      if (end <= kPrefixBytes) return false;
      const u64 of_a = stack.key_at(number, a.index()), of_b = stack.key_at(number, b.index());
      if (of_a != of_b) is_before = of_a < of_b;
      return of_a != of_b;
    });
    return is_before;
  }

  // How many of the sorted records from `first` to `end` precede this one.
  __device__ __forceinline__ u32 count_before(Record record, const Record* records, u32 first,
                                              u32 end) const {
    u32 found = first;
    while (found < end) {
      const u32 middle = (found + end) / 2;
      precedes(records[middle], record) ? found = middle + 1 : end = middle;
    }
    return found - first;
  }

 private:
  // Calls `is_done(stack, number in it, the bytes of all keys through this one)` for each key.
  template <class IsDone>
  __device__ __forceinline__ void for_each_until(IsDone is_done) const {
    u32 end = 0;
#pragma unroll 1
    for (u32 i = 0; i < u32(stack_count); ++i) {
#pragma unroll 1
      for (u32 number = 0; number < u32(stacks[i].count); ++number) {
        if (is_done(stacks[i], number, end += u32(stacks[i].size))) return;
      }
    }
  }
};

// Where a kernel writes: the records for the next one, or else the result.
struct Target {
  Record* records;
  Index* order;

  __device__ __forceinline__ void write(u32 place, Record record) const {
    records ? void(records[place] = record) : void(order[place] = Index(record.index()));
  }
};

}  // namespace cupyprims::detail
