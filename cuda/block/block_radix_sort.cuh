// The "block_radix_sort" device header: a block sorts the keys in its threads' registers, in the
// library's order. See docs/device-headers.md.
#pragma once

#include "block/tile_sort.cuh"
#include "common/formats.cuh"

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
  // The block needs one of these in shared memory. It is free again when a sort returns.
  union TempStorage {
    typename Ranks::Storage ranking;
    struct {
      Bits keys[kSlots];
      u32 warp_sums[2][detail::Group<kThreads>::kWarps];
    } exchange;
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
  static constexpr Bits kAllOnes = detail::kAllOnes<Bits>;
  static constexpr Bits kAscend = 0, kDescend = kAllOnes;

  struct Request {
    Bits flip;
    int begin_bit, end_bit, size;
  };

  template <bool kTracksOrigins>
  using Sorter =
      detail::TileSort<Bits, kThreads, ItemsPerThread, RadixBits, kTracksOrigins, Storage>;

  template <Arrangement kResult, class... MaybeValues>
  __device__ __forceinline__ void run(Request request, Keys& keys, MaybeValues&... values) {
    request.end_bit = detail::lesser(request.end_bit, kKeyBits);
    if (request.begin_bit >= request.end_bit) request.begin_bit = request.end_bit = 0;
    if (sizeof...(values) == 0 && request.begin_bit == 0 && request.end_bit == kKeyBits) {
      sort_bare<kResult>(request, keys);
    } else {
      sort_by_origins<kResult>(request, keys, values...);
    }
    __syncthreads();
  }

  // Keys that tie are identical, unless they are zeros or NaNs, which are put right afterwards. So
  // this sort tracks no origins, which would add half to its time.
  template <Arrangement kResult>
  __device__ __forceinline__ void sort_bare(const Request& request, Keys& keys) {
    const auto encoded = [&](Key key) {
      return Map::encode(detail::bit_cast<Bits>(key), request.flip);
    };
    bool has_ties = false;
    volatile Bits input[ItemsPerThread];  // seldom needed, so it waits outside the registers
    if constexpr (Map::kIsFloat) {
      for_each_item<kBlocked>(request, [&](int i, u32) {
        has_ties |= is_negative_zero(keys[i]) | Map::is_nan(encoded(keys[i]));
      });
      has_ties = __syncthreads_or(has_ties);
    }
    if (has_ties)
      for_each_item<kBlocked>(request, [&](int i, u32) { input[i] = encoded(keys[i]); });

    sort_tile<false>(request, keys, encoded);
    if (has_ties) put_ties_in_input_order(request, input);
    for_each_item<kResult>(request, [&](int i, u32 index) {
      keys[i] = detail::bit_cast<Key>(Map::decode(storage_.exchange.keys[index], request.flip));
    });
  }

  // The zeros lie together in the sorted tile, and so do the NaNs. Both are counted in one word:
  // zeros in the lower half, and NaNs in the upper.
  __device__ __forceinline__ void put_ties_in_input_order(const Request& request,
                                                          const volatile Bits* input) {
    constexpr u32 kOneZero = 1, kOneNan = 1 << 16;
    const Bits zero = Map::merge_ties(Map::encode(0, request.flip));
    const auto count_of = [&](Bits key) {
      return Map::is_nan(key) ? kOneNan : Map::merge_ties(key) == zero ? kOneZero : 0;
    };
    u32 ties = 0, before_zeros = 0;
    for_each_item<kBlocked>(request, [&](int i, u32) {
      ties += count_of(input[i]);
      before_zeros += Map::merge_ties(input[i]) < zero;
    });

    const detail::Group<kThreads> self{rank()};
    auto& warp_sums = storage_.exchange.warp_sums;
    const auto [earlier_ties, all_ties] = self.exclusive_sum(ties, warp_sums[0]);
    u32 next = earlier_ties + self.exclusive_sum(before_zeros, warp_sums[1]).total +
               (request.size - all_ties / kOneNan) * kOneNan;
    for_each_item<kBlocked>(request, [&](int i, u32) {
      const u32 step = count_of(input[i]);
      const u32 position = step == kOneZero ? u16(next) : next / kOneNan;
      if (step) storage_.exchange.keys[Storage::index(position)] = input[i];
      next += step;
    });
    __syncthreads();
  }

  template <Arrangement kResult, class... MaybeValues>
  __device__ __forceinline__ void sort_by_origins(const Request& request, Keys& keys,
                                                  MaybeValues&... values) {
    // Without the rotation, which only NaNs need, a bit range means what it does in CUB.
    sort_tile<true>(request, keys, [&](Key key) {
      const Bits bits = is_negative_zero(key) ? 0 : detail::bit_cast<Bits>(key);
      const Bits rotated = Map::encode(bits, request.flip);
      const Bits lined_up = Map::is_nan(rotated) ? kAllOnes : Bits(rotated - Map::kRotation);
      return Bits(lined_up & range_mask(request));
    });
    u32 origins[ItemsPerThread] = {};
    for_each_item<kResult>(
        request, [&](int i, u32 index) { origins[i] = Storage::index(storage_.origins[index]); });
    gather<kResult>(request, origins, keys);
    (gather<kResult>(request, origins, values), ...);
  }

  template <bool kTracksOrigins, class Encode>
  __device__ __forceinline__ void sort_tile(const Request& request, const Keys& keys,
                                            Encode encoded) {
    // A full tile of bare keys can start in any order, so those stay in their threads.
    const bool rearranges = kTracksOrigins || request.size < kTileSize;
    Bits* const staged = storage_.exchange.keys;
    if (rearranges) {
      for_each_item<kBlocked>(request, [&](int i, u32 index) { staged[index] = encoded(keys[i]); });
      __syncthreads();
    }
    const auto key_at = [&](int i, u32 position, u32 index) {
      if (!rearranges) return encoded(keys[i]);
      const bool is_filler = request.size < kTileSize && position >= u32(request.size);
      return is_filler ? range_mask(request) : staged[index];
    };
    Sorter<kTracksOrigins>({storage_.ranking, staged, storage_.origins}, {rank()}, request.size)
        .sort(key_at, request.begin_bit, request.end_bit);
  }

  static __device__ __forceinline__ Bits range_mask(const Request& request) {
    const auto below = [](int bit) {
      return bit < kKeyBits ? Bits((Bits(1) << bit) - 1) : kAllOnes;
    };
    return below(request.end_bit) & ~below(request.begin_bit);
  }

  static __device__ __forceinline__ bool is_negative_zero(Key key) {
    return Map::kIsFloat && detail::bit_cast<Bits>(key) == Map::kSignBit;
  }

  // Replaces each item with the one that was at its origin.
  template <Arrangement kResult, class T>
  __device__ __forceinline__ void gather(const Request& request, const u32* origins,
                                         T (&items)[ItemsPerThread]) {
    T* staged = reinterpret_cast<T*>(&storage_);
    __syncthreads();
    for_each_item<kBlocked>(request, [&](int i, u32 index) { staged[index] = items[i]; });
    __syncthreads();
    for_each_item<kResult>(request, [&](int i, u32) { items[i] = staged[origins[i]]; });
  }

  // Calls `visit(item, index in storage)` for those of the thread's items that lie within the size.
  template <Arrangement kArrangement, class Visit>
  static __device__ __forceinline__ void for_each_item(const Request& request, Visit visit) {
    const u32 first = kArrangement == kBlocked ? rank() * ItemsPerThread : rank();
#pragma unroll
    for (int i = 0; i < ItemsPerThread; ++i) {
      const u32 distance = kArrangement == kBlocked ? i : i * kThreads;
      if (request.size == kTileSize || first + distance < u32(request.size)) {
        visit(i, Storage::index(first, distance));
      }
    }
  }

  static __device__ __forceinline__ u32 rank() {
    const u32 y = ThreadsY > 1 ? threadIdx.y : 0, z = ThreadsZ > 1 ? threadIdx.z : 0;
    return threadIdx.x + ThreadsX * (y + ThreadsY * z);
  }

  TempStorage& storage_;
};

}  // namespace cupyprims
