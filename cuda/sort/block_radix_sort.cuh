// The "block_radix_sort" device header: a block sorts the keys in its threads' registers, in the
// library's order. See docs/device-headers.md.
#pragma once

#include "common/formats.cuh"
#include "sort/tile_sort.cuh"

namespace cupyprims {

template <class Key, int ThreadsX, int ItemsPerThread, class Value = void, int RadixBits = 8,
          int ThreadsY = 1, int ThreadsZ = 1>
class BlockRadixSort {
  using u16 = detail::u16;
  using u32 = detail::u32;
  using Map = detail::KeyMap<detail::FormatOf<Key>, detail::Nans::kLast>;
  using Bits = typename Map::Key;

  static constexpr int kThreads = ThreadsX * ThreadsY * ThreadsZ;
  static constexpr int kTileSize = kThreads * ItemsPerThread;
  static constexpr int kKeyBits = Map::kBits;
  static_assert(kThreads >= 1 && kThreads <= 1024 && ItemsPerThread >= 1);
  static_assert(RadixBits >= 1 && RadixBits <= 10, "RadixBits is from 1 to 10");

  using Ranks = detail::TileRanks<kThreads, RadixBits>;
  using Storage = detail::TileStorage<Bits, Ranks, true, ItemsPerThread % 2 == 0>;
  static constexpr int kSlots = Storage::index(kTileSize);

  struct NoValue {
    NoValue() = delete;  // with `Value = void`, leave the values out
  };
  using Carried = detail::Choose<detail::kIsVoid<Value>, NoValue, Value>;
  using Keys = Key[ItemsPerThread];
  using Values = Carried[ItemsPerThread];

 public:
  // One for the block, in shared memory. It is free again when a sort returns.
  union TempStorage {
    typename Ranks::Storage ranking;
    Bits keys[kSlots];
    u16 origins[kSlots];
    alignas(Carried) detail::Bytes<sizeof(Carried)> values[kSlots];
  };

  __device__ __forceinline__ explicit BlockRadixSort(TempStorage& storage) : storage_(storage) {}

  // Every thread of the block calls these, with the same bit range and size.

  __device__ __forceinline__ void sort(Keys& keys, int begin_bit = 0, int end_bit = kKeyBits,
                                       int size = kTileSize) {
    run<kBlocked>({kAscend, begin_bit, end_bit, size}, keys);
  }

  __device__ __forceinline__ void sort(Keys& keys, Values& values, int begin_bit = 0,
                                       int end_bit = kKeyBits, int size = kTileSize) {
    run<kBlocked>({kAscend, begin_bit, end_bit, size}, keys, values);
  }

  __device__ __forceinline__ void sort_descending(Keys& keys, int begin_bit = 0,
                                                  int end_bit = kKeyBits, int size = kTileSize) {
    run<kBlocked>({kDescend, begin_bit, end_bit, size}, keys);
  }

  __device__ __forceinline__ void sort_descending(Keys& keys, Values& values, int begin_bit = 0,
                                                  int end_bit = kKeyBits, int size = kTileSize) {
    run<kBlocked>({kDescend, begin_bit, end_bit, size}, keys, values);
  }

  __device__ __forceinline__ void sort_blocked_to_striped(Keys& keys, int begin_bit = 0,
                                                          int end_bit = kKeyBits,
                                                          int size = kTileSize) {
    run<kStriped>({kAscend, begin_bit, end_bit, size}, keys);
  }

  __device__ __forceinline__ void sort_blocked_to_striped(Keys& keys, Values& values,
                                                          int begin_bit = 0, int end_bit = kKeyBits,
                                                          int size = kTileSize) {
    run<kStriped>({kAscend, begin_bit, end_bit, size}, keys, values);
  }

  __device__ __forceinline__ void sort_descending_blocked_to_striped(Keys& keys, int begin_bit = 0,
                                                                     int end_bit = kKeyBits,
                                                                     int size = kTileSize) {
    run<kStriped>({kDescend, begin_bit, end_bit, size}, keys);
  }

  __device__ __forceinline__ void sort_descending_blocked_to_striped(Keys& keys, Values& values,
                                                                     int begin_bit = 0,
                                                                     int end_bit = kKeyBits,
                                                                     int size = kTileSize) {
    run<kStriped>({kDescend, begin_bit, end_bit, size}, keys, values);
  }

 private:
  enum Arrangement { kBlocked, kStriped };
  static constexpr Bits kAscend = 0, kDescend = detail::kAllOnes<Bits>;

  struct Request {
    Bits flip;
    int begin_bit, end_bit, size;
  };

  template <bool kTracksOrigins>
  using Sorter =
      detail::TileSort<Bits, kThreads, ItemsPerThread, RadixBits, kTracksOrigins, Storage>;

  template <Arrangement kResult, class... MaybeValues>
  __device__ __forceinline__ void run(Request request, Keys& keys, MaybeValues&... values) {
    if (request.begin_bit >= request.end_bit) request.begin_bit = request.end_bit = 0;
    if (sizeof...(values) == 0 && ties_are_identical(request, keys)) {
      sort_tile<false>(request, keys);
      for_each_item<kResult>(request, [&](int i, u32 position) {
        const Bits key = storage_.keys[Storage::index(position)];
        keys[i] = detail::bit_cast<Key>(Map::decode(key + Map::kRotation, request.flip));
      });
    } else {
      sort_tile<true>(request, keys);
      u32 origins[ItemsPerThread] = {};
      for_each_item<kResult>(request, [&](int i, u32 position) {
        origins[i] = Storage::index(storage_.origins[Storage::index(position)]);
      });
      gather<kResult>(request, origins, keys);
      (gather<kResult>(request, origins, values), ...);
    }
    __syncthreads();
  }

  // Without the rotation, which only NaNs need: a bit range then means what it does in CUB.
  static __device__ __forceinline__ Bits comparable(const Request& request, Key key) {
    const Bits bits = detail::bit_cast<Bits>(key);
    const Bits rotated = Map::encode(is_negative_zero(bits) ? 0 : bits, request.flip);
    const Bits lined_up =
        Map::is_nan(rotated) ? detail::kAllOnes<Bits> : Bits(rotated - Map::kRotation);
    return lined_up & range_mask(request);
  }

  static __device__ __forceinline__ Bits range_mask(const Request& request) {
    return bits_below(request.end_bit) & ~bits_below(request.begin_bit);
  }

  static __device__ __forceinline__ Bits bits_below(int bit) {
    return bit < kKeyBits ? Bits((Bits(1) << bit) - 1) : detail::kAllOnes<Bits>;
  }

  static __device__ __forceinline__ bool is_negative_zero(Bits bits) {
    return Map::kIsFloat && bits == Map::kSignBit;
  }

  // If so, keys can be sorted bare and decoded, in two thirds of the time.
  __device__ __forceinline__ bool ties_are_identical(const Request& request, const Keys& keys) {
    if (request.begin_bit > 0 || request.end_bit < kKeyBits) return false;
    if constexpr (!Map::kIsFloat) return true;
    bool may_differ = false;
    for_each_item<kBlocked>(request, [&](int i, u32) {
      const Bits bits = detail::bit_cast<Bits>(keys[i]);
      may_differ |= is_negative_zero(bits) | Map::is_nan(Map::encode(bits, kAscend));
    });
    return !__syncthreads_or(may_differ);
  }

  template <bool kTracksOrigins>
  __device__ __forceinline__ void sort_tile(const Request& request, const Keys& keys) {
    // A full tile of bare keys can start in any order, so those stay in their threads.
    const bool rearranges = kTracksOrigins || request.size < kTileSize;
    if (rearranges) {
      for_each_item<kBlocked>(request, [&](int i, u32 position) {
        storage_.keys[Storage::index(position)] = comparable(request, keys[i]);
      });
      __syncthreads();
    }
    const auto key_at = [&](u32 position, int i) {
      if (!rearranges) return comparable(request, keys[i]);
      const bool is_filler = request.size < kTileSize && position >= u32(request.size);
      return is_filler ? range_mask(request) : storage_.keys[Storage::index(position)];
    };
    const Storage storage{storage_.ranking, storage_.keys, storage_.origins};
    Sorter<kTracksOrigins>(storage, {rank()}, request.size)
        .sort(key_at, request.begin_bit, request.end_bit);
  }

  // Replaces each item with the one that was at its origin.
  template <Arrangement kResult, class T>
  __device__ __forceinline__ void gather(const Request& request, const u32* origins,
                                         T (&items)[ItemsPerThread]) {
    T* staged = reinterpret_cast<T*>(&storage_);
    __syncthreads();
    for_each_item<kBlocked>(
        request, [&](int i, u32 position) { staged[Storage::index(position)] = items[i]; });
    __syncthreads();
    for_each_item<kResult>(request, [&](int i, u32) { items[i] = staged[origins[i]]; });
  }

  // Calls `visit(item, position)` for those of the thread's items that lie within the size.
  template <Arrangement kArrangement, class Visit>
  static __device__ __forceinline__ void for_each_item(const Request& request, Visit visit) {
#pragma unroll
    for (int i = 0; i < ItemsPerThread; ++i) {
      const u32 position =
          kArrangement == kBlocked ? rank() * ItemsPerThread + i : i * kThreads + rank();
      if (request.size == kTileSize || position < u32(request.size)) visit(i, position);
    }
  }

  static __device__ __forceinline__ u32 rank() {
    const u32 y = ThreadsY > 1 ? threadIdx.y : 0, z = ThreadsZ > 1 ? threadIdx.z : 0;
    return threadIdx.x + ThreadsX * (y + ThreadsY * z);
  }

  TempStorage& storage_;
};

}  // namespace cupyprims
