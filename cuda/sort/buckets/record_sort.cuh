// Sorts a block's records stably. They stay where they are staged, and only their origins move.
//
// The keys of one bucket differ in few bits, or else nearly always in their leading ones. So a radix
// sort takes at most `kWordBits` of them, and a thread mends each short run that ties in those. Keys
// that bunch up beyond that are sorted again, by all their bits.
#pragma once

#include "block/tile_sort.cuh"
#include "common/group.cuh"
#include "sort/buckets/bucket_io.cuh"

namespace cupyprims::detail {

template <int kThreads, int kItems, int kRadixBits, int kWordBits>
class RecordSort {
  static constexpr u32 kSize = kThreads * kItems, kWarps = kThreads / kLanes;
  static constexpr u32 kLongestRun = 16;  // that one thread mends
  static constexpr u32 kWordMask = kAllOnes<u32> >> (32 - kWordBits);

  using Ranks = TileRanks<kThreads, kRadixBits>;

 public:
  struct Storage {
    typename Ranks::Storage ranks;
    Key least[kWarps], inverted_greatest[kWarps];
    u32 words[kSize];
    u16 origins[kSize];
    alignas(16) u8 records[kSize * kRecordBytes];
  };

  __device__ __forceinline__ RecordSort(Storage& storage, u32 size)
      : storage_(storage), size_(size) {}

  // Takes the records from `record_at(first, distance)`, which may read them from `staged`. The
  // whole block calls it, and may read them in order until its next call.
  template <class RecordAt>
  __device__ __forceinline__ void sort(RecordAt record_at) const {
    const auto [least, greatest] = stage(record_at);
    const u32 bits = 8 * sizeof(Key) - leading_zeros(Key(greatest - least) | 1);
    u32 shift = greater<u32>(bits, kWordBits) - kWordBits;
    for (bool is_thorough = shift == 0;;) {
      sort_words(least, shift, lesser<u32>(bits - shift, kWordBits));
      if (is_thorough) {
        if ((shift += kWordBits) >= bits) return;
        move_records();
      } else {
        if (mend_runs()) return;
        is_thorough = true;
        shift = 0;
      }
    }
  }

  __device__ __forceinline__ BucketIo::Buffer staged() const {
    return {storage_.records, storage_.records + kSize * sizeof(Key)};
  }

  __device__ __forceinline__ Record sorted(u32 slot) const {
    return staged().load(storage_.origins[slot]);
  }

 private:
  struct Extremes {
    Key least, greatest;
  };

  static __device__ __forceinline__ u32 position(int item) { return threadIdx.x + item * kThreads; }

  __device__ __forceinline__ Key key_from(u32 origin) const {
    return order_of(staged().load(origin));
  }

  template <class RecordAt>
  __device__ __forceinline__ Extremes stage(RecordAt record_at) const {
    Record records[kItems] = {};
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (position(i) < size_) records[i] = record_at(threadIdx.x, i * kThreads);
    }
    Extremes own{kAllOnes<Key>, 0};
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (position(i) >= size_) continue;
      staged().store(position(i), records[i]);
      own = {lesser(own.least, order_of(records[i])), greater(own.greatest, order_of(records[i]))};
    }
    const Group<kThreads> self{threadIdx.x};
    return {self.least(own.least, storage_.least),
            ~self.least(~own.greatest, storage_.inverted_greatest)};
  }

  __device__ __forceinline__ void sort_words(Key least, u32 shift, u32 bits) const {
    using Tile = TileStorage<u32, Ranks, false, false>;
    const u32 filler = kAllOnes<u32> >> (32 - bits);
    const auto word_at = [&](int, u32 i, u32) {
      return i < size_ ? u32((key_from(i) - least) >> shift) & kWordMask : filler;
    };
    TileSort<u32, kThreads, kItems, kRadixBits, true, Tile>(
        {storage_.ranks, storage_.words, storage_.origins}, {threadIdx.x}, size_)
        .sort(word_at, 0, bits);
  }

  // Returns whether the records are now in order. Long runs are, if their keys are equal.
  __device__ __forceinline__ bool mend_runs() const {
    const u32* words = storage_.words;
    u16* origins = storage_.origins;
    bool has_long_run = false;
    for (u32 first = threadIdx.x; first + 1 < size_; first += kThreads) {
      const u32 word = words[first];
      if (words[first + 1] != word || (first > 0 && words[first - 1] == word)) continue;
      if (first + kLongestRun < size_ && words[first + kLongestRun] == word) {
        has_long_run = true;
        continue;
      }
#pragma unroll 1
      for (u32 next = first + 1; next < size_ && words[next] == word; ++next) {
        const u32 origin = origins[next];
        u32 slot = next;
#pragma unroll 1
        for (; slot > first && key_from(origin) < key_from(origins[slot - 1]); --slot) {
          origins[slot] = origins[slot - 1];
        }
        origins[slot] = u16(origin);
      }
    }
    if (!__syncthreads_or(has_long_run)) return true;

    bool descends = false;
    for (u32 slot = threadIdx.x; slot + 1 < size_; slot += kThreads) {
      descends |= key_from(origins[slot + 1]) < key_from(origins[slot]);
    }
    return !__syncthreads_or(descends);
  }

  __device__ __forceinline__ void move_records() const {
    Record records[kItems] = {};
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (position(i) < size_) records[i] = sorted(position(i));
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (position(i) < size_) staged().store(position(i), records[i]);
    }
    __syncthreads();
  }

  Storage& storage_;
  const u32 size_;
};

}  // namespace cupyprims::detail
