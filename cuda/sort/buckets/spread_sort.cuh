// Sorts a block's bare keys in one pass, if they are spread fairly evenly.
//
// Within a bucket they usually are, so a key's value says nearly where it belongs. One counting
// pass puts the keys into thousands of equal bins, a few in each. Every thread then sorts a run
// of them in registers, and merges its upper half with the next run's lower half, which orders any
// bin of up to half a run. Each further round orders bins of one run more, and keys that bunch
// up beyond that go to the block's radix sort.
#pragma once

#include "block/networks.cuh"
#include "block/tile_sort.cuh"
#include "common/group.cuh"
#include "sort/records.cuh"

namespace cupyprims::detail {

// Maps the keys of a range to the top bits of a word, and keeps their order.
template <class Key>
struct Scaling {
  Key least;
  u32 shift;

  static __device__ __forceinline__ Scaling between(Key least, Key greatest) {
    return {least, leading_zeros(Key(greatest - least) | 1)};
  }

  __device__ __forceinline__ u32 bits() const { return 8 * sizeof(Key) - shift; }

  __device__ __forceinline__ u32 operator()(Key key) const {
    return top_word((key - least) << shift);
  }
};

template <class Key, int kThreads, int kItems, int kBinsPerThread>
class SpreadSort {
  static_assert(kItems % 2, "runs of an odd length start in different banks");
  static_assert(kBinsPerThread % 4 == 0);

  using Record = KeyRecord<Key, NoPayload>;
  using Ranks = TileRanks<kThreads, 8>;

  static constexpr u32 kWarps = kThreads / kLanes, kBins = kThreads * kBinsPerThread;
  static constexpr u32 kSlots = (kThreads + 1) * kItems;  // filler follows the last record
  static constexpr u32 kWarpRun = kLanes * kItems;
  static constexpr u32 kMostRounds = 8;  // a bin that would need more goes to the radix sort
  static constexpr int kBatch = 8;       // a store holds back every atomic behind it

  struct alignas(16) Bins {
    u32 counts[kBinsPerThread];
  };

 public:
  struct Storage {
    union {
      Bins bins[kThreads + kLanes];  // empty items count in spare ones, which saves a branch
      typename Ranks::Storage ranks;
    };
    Bounds<Key> extremes[kWarps];
    alignas(16) u32 warp_sums[kWarps];
    Key keys[kSlots];
  };

  __device__ __forceinline__ SpreadSort(Storage& storage, u32 size)
      : storage_(storage), size_(size) {}

  // Takes the records from `record_at(first, distance)`, which may read them from `staged`. The
  // whole block calls it, and may read them in order until its next call.
  template <class RecordAt>
  __device__ __forceinline__ void sort(RecordAt record_at) const {
    Record records[kItems] = {};
    load(records, record_at);
    Bounds<Key> own{kAllOnes<Key>, 0};
    for_each_record([&](int i) {
      own = {lesser(own.least, records[i].key), greater(own.greatest, records[i].key)};
    });
    const auto extremes = Group<kThreads>{threadIdx.x}.extremes(own, storage_.extremes);
    if (extremes.least < extremes.greatest) return sort_records<false>(records, extremes);
    // Equal keys are in order already, and their atomics would all queue at one bin.
    for_each_record([&](int i) { staged().store(position(i), records[i]); });
    __syncthreads();
  }

  // The same, for keys within known bounds whose low bits are their positions.
  template <class RecordAt>
  __device__ __forceinline__ void sort_numbered(Bounds<Key> bounds, RecordAt record_at) const {
    Record records[kItems] = {};
    load(records, record_at);
    __syncthreads();
    sort_records<true>(records, bounds);
  }

  __device__ __forceinline__ RecordArray<Key, NoPayload> staged() const { return {storage_.keys}; }

  __device__ __forceinline__ Record sorted(u64 slot) const { return staged().load(slot); }

 private:
  // A warp has one run of the input, so only one warp tests its items, and later ones have none.
  static __device__ __forceinline__ u32 position(int item) {
    return warp_id() * kWarpRun + lane_id() + item * kLanes;
  }

  // Calls `visit(item, holds_a_record)`.
  template <class Visit>
  __device__ __forceinline__ void for_each_item(Visit visit, int first = 0,
                                                int end = kItems) const {
    if ((warp_id() + 1) * kWarpRun <= size_) {
#pragma unroll
      for (int i = first; i < end; ++i) visit(i, true);
    } else if (warp_id() * kWarpRun < size_) {
#pragma unroll
      for (int i = first; i < end; ++i) visit(i, i * kLanes < int(size_ - position(0)));
    }
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_record(Visit visit, int first = 0,
                                                  int end = kItems) const {
    for_each_item([&](int i, bool holds) { holds ? void(visit(i)) : void(); }, first, end);
  }

  template <class RecordAt>
  __device__ __forceinline__ void load(Record (&records)[kItems], RecordAt record_at) const {
    const u32 first = position(0);
    for_each_record([&](int i) { records[i] = record_at(first, i * kLanes); });
    storage_.bins[threadIdx.x] = {};
  }

  template <bool kNumbered>
  __device__ __forceinline__ void sort_records(const Record (&records)[kItems],
                                               Bounds<Key> bounds) const {
    auto scaling = Scaling<Key>::between(bounds.least, bounds.greatest);
    const u32 fitting_bins = (kBins << 16) / ((scaling(bounds.greatest) >> 16 | 0x8000) + 1);
    const bool bins_are_values =
        !kNumbered && scaling.bits() < 32 && fitting_bins >> scaling.bits();
    const u32 scale = bins_are_values ? 1 << scaling.bits() : fitting_bins;
    const auto bin_of = [&](int i) { return __umulhi(scaling(records[i].key), scale); };
    const bool has_large_bin = __syncthreads_or(count_bins(bin_of) > kMostRounds * kItems);

    // The compiler would keep every bin from the count, and spill, if it knew that nothing changed.
    scaling.least = __shfl_sync(kAllLanes, scaling.least, 0);
    if (kNumbered && has_large_bin) {
      stage_by_position(records, bin_of);
    } else {
      stage_by_bins(records, bin_of);
    }
    if (bins_are_values) return;
    while (!sort_runs()) {
      if (has_large_bin) return sort_by_digits(scaling);
    }
  }

  __device__ __forceinline__ u32* counters() const { return reinterpret_cast<u32*>(storage_.bins); }

  __device__ __forceinline__ u32 take(u32 bin, bool holds) const {
    return atomicAdd(&counters()[holds ? bin : kBins + lane_id()], 1u);
  }

  // Leaves each bin's first slot, for use after a barrier. Returns the greatest of a thread's
  // counts.
  template <class BinOf>
  __device__ __forceinline__ u32 count_bins(BinOf bin_of) const {
    for_each_item([&](int i, bool holds) { take(bin_of(i), holds); });
    __syncthreads();

    u32 sum = 0, most = 0;
    Bins bins = storage_.bins[threadIdx.x];
#pragma unroll
    for (const u32 count : bins.counts) {
      most = greater(most, count);
      sum += count;
    }
    u32 slot = Group<kThreads>{threadIdx.x}.exclusive_sum(sum, storage_.warp_sums).before;
#pragma unroll
    for (u32& count : bins.counts) count = (slot += count) - count;
    storage_.bins[threadIdx.x] = bins;
    return most;
  }

  // A crowded bin of numbered keys most likely has keys that differ only in their positions. So a
  // key's position says where in the bin it belongs, and that slot gives it a better bin.
  template <class BinOf>
  __device__ __forceinline__ void stage_by_position(const Record (&records)[kItems],
                                                    BinOf bin_of) const {
    const u32 unit = kAllOnes<u32> / size_;
    u32 packed[(kItems + 1) / 2] = {};
    for_each_record([&](int i) {
      const u32 bin = bin_of(i), start = counters()[bin];
      const u32 end = bin + 1 < kBins ? counters()[bin + 1] : size_;
      const u32 slot = start + __umulhi(position(i) * unit, end - start);
      packed[i / 2] |= __umulhi(slot * unit, kBins) << i % 2 * 16;
    });
    const auto better_bin_of = [&](int i) { return u16(packed[i / 2] >> i % 2 * 16); };
    __syncthreads();
    storage_.bins[threadIdx.x] = {};
    __syncthreads();
    count_bins(better_bin_of);
    __syncthreads();
    stage_by_bins(records, better_bin_of);
  }

  template <class BinOf>
  __device__ __forceinline__ void stage_by_bins(const Record (&records)[kItems],
                                                BinOf bin_of) const {
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      const int end = lesser(first + kBatch, kItems);
      u32 slots[kBatch] = {};
      for_each_item([&](int i, bool holds) { slots[i - first] = take(bin_of(i), holds); }, first,
                    end);
      for_each_record([&](int i) { staged().store(slots[i - first], records[i]); }, first, end);
    }
    if (threadIdx.x < kItems) staged().store(size_ + threadIdx.x, {kAllOnes<Key>});
    __syncthreads();
  }

  template <class Network>
  __device__ __forceinline__ void rearrange(u32 first, Network network) const {
    Key run[kItems], *keys = storage_.keys + first;
#pragma unroll
    for (int i = 0; i < kItems; ++i) run[i] = keys[i];
    network(run);
#pragma unroll
    for (int i = 0; i < kItems; ++i) keys[i] = run[i];
  }

  // Runs one round, and returns whether the records are now in order. Equal keys do no harm,
  // however many share a bin.
  __device__ __forceinline__ bool sort_runs() const {
    constexpr int kLower = kItems / 2, kUpper = kItems - kLower;
    const u32 first = threadIdx.x * kItems, middle = first + kLower;
    if (first < size_) rearrange(first, [](Key* run) { sort_in_thread<kItems>(run); });
    __syncthreads();
    if (first + kItems < size_) {
      rearrange(middle, [](Key* run) { merge_runs_in_thread<kUpper, kLower>(run); });
    }
    __syncthreads();
    return !__syncthreads_or(middle < size_ && storage_.keys[middle] < storage_.keys[middle - 1]);
  }

  __device__ __forceinline__ void sort_by_digits(Scaling<Key> scaling) const {
    using Tile = TileStorage<Key, Ranks, false, false>;
    const auto self = block_on_a_rare_path<kThreads>();
    Key* keys = storage_.keys;
    const Key filler = kAllOnes<Key> >> scaling.shift;
    TileSort<Key, kThreads, kItems, 8, false, Tile>({storage_.ranks, keys}, self, size_)
        .sort([&](int, u32 i, u32) { return i < size_ ? keys[i] - scaling.least : filler; }, 0,
              scaling.bits());
    for (u32 i = self.rank; i < size_; i += kThreads) keys[i] += scaling.least;
    __syncthreads();
  }

  Storage& storage_;
  const u32 size_;
};

}  // namespace cupyprims::detail
