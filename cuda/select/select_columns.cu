// Statistics down short columns of one- or two-byte elements. It is select_short.cu with a word of
// adjacent columns in the place of an element, so a load fetches two or four, and a comparator
// orders two.
//
// Parameters: those of job.cuh, where a row is such a word's; those of NetworkShape; kBlocksPerSm
// and kSharedBytes.
#include "block/network_shape.cuh"
#include "block/networks.cuh"
#include "select/pick_table.cuh"
#include "select/statistics.cuh"

namespace cupyprims::detail {

using Shape = NetworkShape<kThreads, kTeam, kItems, kRounds, true>;

static_assert(Shape::kSlots * sizeof(u32) <= kSharedBytes);

struct Halves {
  u32 word;
};

// Comparisons have one pipe and multiply-adds another, so the greater is found by arithmetic. The
// compiler would turn a factor that it knows to be 1 back into additions, on the first pipe.
__device__ __forceinline__ void put_in_order(Halves& low, Halves& high) {
  const u32 one = gridDim.y, least = __vminu2(low.word, high.word);
  high.word = least * -one + (low.word * one + high.word);
  low.word = least;
}

__device__ __forceinline__ Halves lesser_or_greater(bool wants_lesser, Halves mine, Halves theirs) {
  return {wants_lesser ? __vminu2(mine.word, theirs.word) : __vmaxu2(mine.word, theirs.word)};
}

// A half holds two bytes, and is ordered by its upper one. The lower one only comes along, and has
// its turn once the two are swapped.
__device__ __forceinline__ void select_in(const Row& row, bool exists, const Job& job,
                                          const PickTable& table, u32* staged, u32 row_in_tile) {
  const u32 member = threadIdx.x % kTeam;
  u32* const own = staged + Shape::slot({row_in_tile, member * kItems});
  Halves keys[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) keys[i] = {row.keys_in_word(own[i])};

#pragma unroll 1
  for (int turn = 2 / sizeof(Key) - 1;; --turn) {
    sort_across_lanes(keys, kTeam);
#pragma unroll
    for (int i = 0; i < kItems; ++i) own[i] = keys[i].word;
    __syncwarp();

    const u32 picks = kMostPicks > 1 ? job.pick_count.value : 1;
    for (u32 i = member; exists && i < 2 * picks; i += kTeam) {
      const u32 half = i % 2, column = half * kKeysInWord / 2 + turn;
      const auto bits_at = [&](u32 rank) {
        const u16* word = reinterpret_cast<const u16*>(staged + Shape::slot({row_in_tile, rank}));
        return row.bits_of(word[half] >> (16 - 8 * sizeof(Key)));
      };
      (&row.value<Result>(i / 2))[column] = statistic_of_sorted(table[i / 2], row.length, bits_at);
    }
    if (turn == 0) return;
    __syncwarp();
#pragma unroll
    for (Halves& pair : keys) pair.word = __byte_perm(pair.word, 0, 0x2301);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    select_columns(const Arrays memory, const __grid_constant__ Job job) {
  extern __shared__ uint4 dynamic_shared[];
  u32* const staged = reinterpret_cast<u32*>(dynamic_shared);
  const Count first_row = Count(blockIdx.x) * Shape::kRows;

  const u32 filler = repeated(Row(memory, job, first_row).bits_of(kAllOnes<Key>));
  Tile<Shape, Count, kRank, kArrays>(job.rows, first_row)
      .load<Walk::kAcross>(memory.arrays[kKeys], kKeys, staged, filler);
  const PickTable table(job);
  __syncthreads();

#pragma unroll 1
  for (int round = 0; round < kRounds; ++round) {
    const u32 row_in_tile = (round * kThreads + threadIdx.x) / kTeam;
    const Count number = first_row + row_in_tile;
    select_in(Row(memory, job, number), number < job.rows.count, job, table, staged, row_in_tile);
  }
}

}  // namespace cupyprims::detail
