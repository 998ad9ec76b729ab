// Selects in short rows with networks in registers: a thread or a few lanes for each row.
//
// A statistic sorts its row, and then any number of picks is free. The top k take a network that
// drops all but the least few keys as it goes. Those keys are bare, which makes an exchange two
// instructions and not six; the positions are found afterwards, by comparing with the kth.
//
// Parameters: those of job.cuh; those of NetworkShape; kWalk; kKept (a power of two, at least k);
// kBlocksPerSm and kSharedBytes.
#include "block/network_shape.cuh"
#include "block/networks.cuh"
#include "select/pick_table.cuh"
#include "select/statistics.cuh"

namespace cupyprims::detail {

using Shape = NetworkShape<kThreads, kTeam, kItems, kRounds, kWalk == Walk::kAcross>;

struct Shared {
  Entry top[kIsStatistic ? 1 : Shape::kRows * (kKept + 1)];  // an odd pitch
  Key bits[Shape::kSlots];
};

static_assert(sizeof(Shared) <= kSharedBytes);

// A lane's part in one row of the tile. The whole warp calls each function.
class Lane {
 public:
  __device__ __forceinline__ Lane(const Row& row, bool exists, Shared& shared, u32 row_in_tile)
      : row_(row), exists_(exists), shared_(shared), row_in_tile_(row_in_tile) {
    const Key* const own = &bits_at(member() * kItems);
#pragma unroll
    for (int i = 0; i < kItems; ++i) keys_[i] = row.key_of(own[i]);
  }

  __device__ __forceinline__ void write_statistics(const Job& job, const PickTable& table) {
    sort_across_lanes(keys_, kTeam);
    Key* const own = &bits_at(member() * kItems);
#pragma unroll
    for (int i = 0; i < kItems; ++i) own[i] = Key(keys_[i]);
    __syncwarp();
    const u32 picks = kMostPicks > 1 ? job.pick_count.value : 1;
    if (!exists_ || member() >= picks) return;
    const auto sorted_bits = [&](u32 rank) { return row_.bits_of(bits_at(rank)); };
    const u32 numbers = kSkipsNans && Shape::kLength <= 8 && kTeam == 1
                            ? own_numbers()
                            : count_numbers(row_.length, sorted_bits);
    for (u32 i = member(); i < picks; i += kTeam) {
      row_.value<Result>(i) = statistic_of_sorted(table[i], row_.length, numbers, sorted_bits);
    }
  }

  __device__ __forceinline__ void write_top(u32 k) const {
    Entry* const top = shared_.top + row_in_tile_ * (kKept + 1);
    gather_top(top, k);
    __syncwarp();
    for (u32 i = member(); exists_ && i < k; i += kTeam) {
      const u32 rank = rank_among(top, k, top[i]);
      row_.value(rank) = canonical(Dtype(), bits_at(u32(top[i])));
      row_.index(rank) = u32(top[i]);
    }
  }

 private:
  static __device__ __forceinline__ u32 member() { return threadIdx.x % kTeam; }

  __device__ __forceinline__ Key& bits_at(u32 position) const {
    return shared_.bits[Shape::slot({row_in_tile_, position})];
  }

  // In a tiny row this is quicker than a search. The filler is a NaN too.
  __device__ __forceinline__ u32 own_numbers() const {
    u32 numbers = 0;
#pragma unroll
    for (const WideKey key : keys_) numbers += !Map::is_nan(Key(key));
    return numbers;
  }

  __device__ __forceinline__ WideKey kth_key(u32 k) const {
    WideKey least[kKept], kth = 0;
    least_across_lanes<kTeam>(keys_, least, kAllOnes<WideKey>);
#pragma unroll
    for (u32 i = 0; i < kKept; ++i) kth = i < k ? least[i] : kth;
    return kth;
  }

  // Gathers every key that is less than the kth, and then the earliest keys that equal it.
  __device__ __forceinline__ void gather_top(Entry* top, u32 k) const {
    const WideKey kth = kth_key(k);
    u32 ahead = 0, equal = 0;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (keys_[i] < kth) ahead |= 1u << i;
      if (keys_[i] == kth) equal |= 1u << i;
    }
    const u32 own = __popc(ahead) | __popc(equal) << 16;
    const u32 through = warp_inclusive_sum<u32, kTeam>(own, member());
    const u32 all_ahead = u16(__shfl_sync(kAllLanes, through, lane_id() | (kTeam - 1)));

    const auto gather = [&](u32 members, u32 slot) {
      for (; members && slot < k; members &= members - 1) {
        const u32 position = member() * kItems + __ffs(members) - 1;
        top[slot++] = row_.entry_at(bits_at(position), position);
      }
    };
    gather(ahead, u16(through - own));
    gather(equal, all_ahead + ((through - own) >> 16));
  }

  static_assert(kItems <= 32, "a word has a bit for each item");

  const Row& row_;
  const bool exists_;
  Shared& shared_;
  const u32 row_in_tile_;
  WideKey keys_[kItems];
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    select_short(const Arrays memory, const __grid_constant__ Job job) {
  extern __shared__ uint4 dynamic_shared[];
  auto& shared = *reinterpret_cast<Shared*>(dynamic_shared);
  const Count first_row = Count(blockIdx.x) * Shape::kRows;

  // Filler has the greatest key, and loses ties because it comes last.
  const Key filler = Row(memory, job, first_row).bits_of(kAllOnes<Key>);
  Tile<Shape, Count, kRank, kArrays>(job.rows, first_row)
      .load<kWalk>(memory.arrays[kKeys], kKeys, shared.bits, filler);
  const PickTable table(job);
  __syncthreads();

#pragma unroll 1
  for (int round = 0; round < kRounds; ++round) {
    const u32 row_in_tile = (round * kThreads + threadIdx.x) / kTeam;
    const Row row(memory, job, first_row + row_in_tile);
    Lane lane(row, first_row + row_in_tile < job.rows.count, shared, row_in_tile);
    if constexpr (kIsStatistic) {
      lane.write_statistics(job, table);
    } else {
      lane.write_top(pick_among(job.picks[0], row.length).rank + 1);
    }
  }
}

}  // namespace cupyprims::detail
