// Sorts a block's records stably. They stay where they are staged, and only a word for each moves.
//
// A word holds the leading bits of a key, followed by its origin. The keys of one bucket differ in
// few bits, or else nearly always in the leading ones, so a thread can mend each short run that
// ties in those. Keys that bunch up beyond that are sorted again, by all their bits.
#pragma once

#include "common/group.cuh"
#include "sort/buckets/bucket_io.cuh"
#include "sort/buckets/spread_sort.cuh"

namespace cupyprims::detail {

template <int kThreads, int kItems, int kBinsPerThread>
class RecordSort {
  static constexpr u32 kSize = kThreads * kItems, kWarps = kThreads / kLanes;
  static constexpr u32 kOriginBits = bits_to_cover(kSize), kWordBits = 32 - kOriginBits;
  static constexpr u32 kLongestRun = 16;  // that one thread mends

  static_assert(kItems <= 16 || !kHasPayload);

  using WordSort = SpreadSort<u32, kThreads, kItems, kBinsPerThread>;

 public:
  struct Storage {
    typename WordSort::Storage words;
    Bounds<Key> extremes[kWarps];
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
    u32 shift = greater(bits, kWordBits) - kWordBits;
    for (bool is_thorough = shift == 0;;) {
      sort_words(least, greatest, shift);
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

  __device__ __forceinline__ Record sorted(u64 slot) const {
    return staged().load(origin_of(storage_.words.keys[slot]));
  }

 private:
  static __device__ __forceinline__ u32 position(int item) { return threadIdx.x + item * kThreads; }

  static __device__ __forceinline__ u32 origin_of(u32 word) { return word % (1 << kOriginBits); }

  static __device__ __forceinline__ bool tie(u32 a, u32 b) { return (a ^ b) >> kOriginBits == 0; }

  __device__ __forceinline__ Key key_of(u32 word) const {
    return order_of(staged().load(origin_of(word)));
  }

  template <class RecordAt>
  __device__ __forceinline__ Bounds<Key> stage(RecordAt record_at) const {
    Record records[kItems] = {};
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (position(i) < size_) records[i] = record_at(threadIdx.x, i * kThreads);
    }
    Bounds<Key> own{kAllOnes<Key>, 0};
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (position(i) >= size_) continue;
      staged().store(position(i), records[i]);
      own = {lesser(own.least, order_of(records[i])), greater(own.greatest, order_of(records[i]))};
    }
    return Group<kThreads>{threadIdx.x}.extremes(own, storage_.extremes);
  }

  __device__ __forceinline__ void sort_words(Key least, Key greatest, u32 shift) const {
    const auto word_at = [&](u32 first, u32 distance) {
      const Key key = order_of(staged().load(u64(first) + distance));
      return KeyRecord<u32, NoPayload>{(u32((key - least) >> shift) << kOriginBits) + first +
                                       distance};
    };
    const Key most = lesser<Key>((greatest - least) >> shift, kAllOnes<u32> >> kOriginBits);
    WordSort(storage_.words, size_)
        .sort_numbered({0, (u32(most) << kOriginBits) + size_ - 1}, word_at);
  }

  // Returns whether the records are now in order. Long runs are, if their keys are equal.
  __device__ __forceinline__ bool mend_runs() const {
    u32* words = storage_.words.keys;
    u32 tied = 0;  // a bit for each item that ties with the next
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (position(i) + 1 < size_ && tie(words[position(i)], words[position(i) + 1]))
        tied |= 1 << i;
    }
    u64 lengths = 0;  // four bits for each item: how many more are in the short run that it opens
    bool has_long_run = false;
    for (; tied; tied &= tied - 1) {
      const u32 item = __ffs(tied) - 1, first = position(item);
      if (first > 0 && tie(words[first - 1], words[first])) continue;
      u32 more = 1;
      while (more < kLongestRun && first + more + 1 < size_ &&
             tie(words[first], words[first + more + 1]))
        ++more;
      has_long_run |= more == kLongestRun;
      lengths |= u64(more % kLongestRun) << 4 * item;
    }
    has_long_run = __syncthreads_or(has_long_run);
    while (lengths) {
      const u32 item = (__ffsll(lengths) - 1) / 4, more = u32(lengths >> 4 * item) % kLongestRun;
      insertion_sort(words + position(item), more + 1);
      lengths ^= u64(more) << 4 * item;
    }
    __syncthreads();
    if (!has_long_run) return true;

    bool descends = false;
    for (u32 slot = threadIdx.x; slot + 1 < size_; slot += kThreads) {
      descends |= key_of(words[slot + 1]) < key_of(words[slot]);
    }
    return !__syncthreads_or(descends);
  }

  __device__ __forceinline__ void insertion_sort(u32* words, u32 size) const {
#pragma unroll 1
    for (u32 next = 1; next < size; ++next) {
      const u32 word = words[next];
      u32 slot = next;
#pragma unroll 1
      for (; slot > 0 && key_of(word) < key_of(words[slot - 1]); --slot)
        words[slot] = words[slot - 1];
      words[slot] = word;
    }
  }

  __device__ __forceinline__ void move_records() const {
    const u32 first = block_on_a_rare_path<kThreads>().rank;
    Record records[kItems];
#pragma unroll
    for (int i = 0; i < kItems; ++i) records[i] = sorted(lesser(first + i * kThreads, size_ - 1));
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kItems; ++i) staged().store(u64(first) + i * kThreads, records[i]);
    __syncthreads();
  }

  Storage& storage_;
  const u32 size_;
};

}  // namespace cupyprims::detail
