// Sorts short rows with a network in registers: a thread for each row, or a few lanes of a warp.
//
// A network does the same work whatever the keys are. It is not stable, so where that shows, each
// key carries its origin as its least significant bits.
//
// Parameters: those of on_chip.cuh and of NetworkShape; kBlocksPerSm and kSharedBytes.
#include "block/network_shape.cuh"
#include "block/networks.cuh"
#include "sort/on_chip.cuh"

namespace cupyprims::detail {

using Shape = NetworkShape<kThreads, kTeam, kItems, kRounds,
                           kKeyWalk == Walk::kAcross || kResultWalk == Walk::kAcross>;

static_assert(sizeof(Staging<Shape>) <= kSharedBytes);

// A key and its origin. As separate words they need no padding, and one comparison serves both
// results of an exchange.
template <class AnyKey>
struct WideEntry {
  Words<AnyKey> key;
  u32 origin;

  __device__ __forceinline__ explicit operator u16() const { return origin; }

  __device__ __forceinline__ bool operator<(const WideEntry& other) const {
    const AnyKey mine = bit_cast<AnyKey>(key), theirs = bit_cast<AnyKey>(other.key);
    if constexpr (sizeof(AnyKey) == 4) {
      return (u64(mine) << 32 | origin) < (u64(theirs) << 32 | other.origin);
    } else {
      return (mine < theirs) | ((mine == theirs) & (origin < other.origin));
    }
  }
};

// Returns an entry that orders by key and then by origin, in as few registers as possible.
// `u16(entry)` is the origin.
template <class AnyKey>
__device__ __forceinline__ auto entry_of(AnyKey key, u32 origin) {
  if constexpr (sizeof(AnyKey) < 4) {
    return u32(key) << 16 | origin;
  } else {
    return WideEntry<AnyKey>{bit_cast<Words<AnyKey>>(key), origin};
  }
}

__device__ __forceinline__ void sort_row(const StagedRows<Shape>& rows, Staging<Shape>& staging,
                                         u32 row) {
  const u32 start = threadIdx.x % kTeam * kItems;
  const u32 first_slot = Shape::slot({row, start});
  Key* const keys = staging.keys + first_slot;
  if constexpr (kTracksOrigins) {
    decltype(entry_of(Key(), 0)) entries[kItems];
#pragma unroll
    for (int i = 0; i < kItems; ++i) entries[i] = entry_of(rows.comparable(keys[i]), start + i);
    sort_across_lanes<kTeam>(entries);
#pragma unroll
    for (int i = 0; i < kItems; ++i) staging.origins[first_slot + i] = u16(entries[i]);
  } else {
    Widened<Key> items[kItems];
#pragma unroll
    for (int i = 0; i < kItems; ++i) items[i] = rows.comparable(keys[i]);
    sort_across_lanes<kTeam>(items);
#pragma unroll
    for (int i = 0; i < kItems; ++i) keys[i] = rows.bits_of(Key(items[i]));
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    short_rows(const Memory memory, const Job job) {
  extern __shared__ uint4 dynamic_shared[];
  auto& staging = *reinterpret_cast<Staging<Shape>*>(dynamic_shared);
  const StagedRows<Shape> rows(memory, job, staging);

  rows.read();
  __syncthreads();
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    sort_row(rows, staging, (round * kThreads + threadIdx.x) / kTeam);
  }
  __syncthreads();
  rows.write<Staged::kBits>();
}

}  // namespace cupyprims::detail
