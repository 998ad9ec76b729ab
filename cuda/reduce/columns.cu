// Extremes where a kept axis is contiguous, or nearly: down the columns of a matrix.
//
// A block lays a tile of `rows` x `pitch` elements over its threads, 16 bytes each, and steps it
// down the columns. A thread keeps a candidate for each of its elements, with the step as its
// position. At the end the candidates meet in shared memory, and each column is folded.
//
// Narrow rows are read flat: the tile's pitch is then the array's own, and a pack may span rows.
// Elements of the tile that belong to no column (gaps, overhang) are read, and never folded.
//
// Parameters: those of job.cuh; Step (holds any step's number), kAlignedPacks, kPacks (in flight
// for each thread), kThreads, kBlocksPerSm.
#include "reduce/job.cuh"
#include "reduce/pack_bests.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

// A matrix is the last kept axis by the reduced.
struct Tiling {
  u64 width, spacing;  // the matrix's columns, and the elements from one to the next
  u64 reach;           // bytes from its first element to its end
  Divisor<u32> tiles_across;
  u64 columns, rows;  // of a tile
  Divisor<u32> pitch;
  u64 team_bits;  // 2^team_bits threads fold each column
};

using Cell = Found<Step>;

// The columns of a matrix that one block reads. Blocks that share them take alternate tiles.
struct Band {
  const u8 *first, *end;  // the top of its first column, and the end of the matrix
  Count first_output;
  u32 columns, split;
  u32 top, advance;  // the tile's first row at step zero, and the rows from one step to the next

  __device__ __forceinline__ Band(const Search& search, const Tiling& tiling) {
    const auto [down, across] = tiling.tiles_across.divide(blockIdx.x);
    const auto [matrix, turn] = search.job.splits.divide(down);
    const Count width = tiling.width, first_column = Count(across) * u32(tiling.columns);
    const u8* elements = search.first_element(matrix * width);
    first = elements + first_column * tiling.spacing * sizeof(Bits);
    end = elements + tiling.reach;
    first_output = matrix * width + first_column;
    columns = lesser<Count>(tiling.columns, width - first_column);
    split = turn;
    top = split * u32(tiling.rows);
    advance = u32(search.job.splits.value) * u32(tiling.rows);
  }
};

// Steps one thread's pack down the band, starting at that element of `row`.
__device__ __forceinline__ void step_down(const Job& job, const Band& band, Count row, u32 element,
                                          PackBests<Step>& cells) {
  using Loaded = Choose<kAlignedPacks, Pack<Bits>, UnalignedPack<Bits>>;
  const Count length = job.length;
  const u8* first = band.first + element * sizeof(Bits);
  const u8* last_loadable = band.end - sizeof(Loaded::words);

  for (Count step = 0; row < length; step += kPacks, row += kPacks * band.advance) {
    auto exists = [&](int i) { return row + i * band.advance < length; };
    auto address = [&](int i) {
      return first + job.reduced.offset(row + i * band.advance, kBytes);
    };

    Loaded loaded[kPacks];
    bool is_loaded[kPacks], is_at_end = false;
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      is_loaded[i] = exists(i) && address(i) <= last_loadable;
      is_at_end |= exists(i) && !is_loaded[i];
      if (is_loaded[i]) loaded[i] = Loaded::load(reinterpret_cast<const Bits*>(address(i)));
    }
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      if (is_loaded[i]) cells.consider_later(loaded[i], step + i);
    }

    // A pack that hangs over the end of the matrix is read an element at a time.
#pragma unroll 1
    for (int i = 0; is_at_end && i < kPacks && exists(i); ++i) {
      if (address(i) <= last_loadable) continue;
      const auto* elements = reinterpret_cast<const Bits*>(address(i));
      const int count = (band.end - address(i)) / int(sizeof(Bits));
#pragma unroll
      for (int e = 0; e < kPackSize; ++e) {
        if (e < count) cells.consider(e, elements[e], step + i);
      }
    }
  }
}

// One cell of padding after every 32 avoids bank conflicts, both for the writes and for the reads.
__device__ __forceinline__ u32 padded(u32 element) { return element + element / kLanes; }

__device__ __forceinline__ void fold_columns(const Search& search, const Tiling& tiling,
                                             const Band& band, const Cell* tile) {
  const u32 rows = tiling.rows, pitch = tiling.pitch.value, spacing = tiling.spacing;

  // Short columns have nearly as many outputs as elements, so a tile of one row gets a quick path.
  if (rows == 1 && spacing == 1 && !search.memory.scratch) {
    const Cell* mine = tile + padded(threadIdx.x);
#pragma unroll
    for (int i = 0; i < kPackSize; ++i) {
      const u32 column = i * kThreads + threadIdx.x;
      const auto best = mine[padded(i * kThreads)].relocate<Count>(0);
      if (column < band.columns) search.finish(band.first_output + column, best);
    }
    return;
  }

  Team{0, u32(tiling.team_bits)}.specialise([&](Team team) {
    for (u32 round = 0; round < band.columns; round += team.teams_in_block()) {
      const u32 column = lesser(round + team.slot(), band.columns - 1);
      auto best = Partial::nothing();
#pragma unroll 2
      for (u32 row = team.member(); row < rows; row += team.size()) {
        const Cell& cell = tile[padded(row * pitch + column * spacing)];
        best.consider(cell.relocate<Count>(band.top + row, band.advance));
      }
      best = team.fold_in_warp(best);
      if (round + team.slot() < band.columns && team.member() == 0) {
        search.submit(band.first_output + column, band.split, best);
      }
    }
  });
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    columns(const Memory memory, const Job job, const Tiling tiling) {
  extern __shared__ Cell tile[];
  const Search search{memory, job};
  const Band band(search, tiling);

  const auto [row, element] = tiling.pitch.divide(threadIdx.x * kPackSize);
  if (row < u32(tiling.rows)) {
    PackBests<Step> cells(search.flip());
    const bool spans_rows = element + kPackSize > u32(tiling.pitch.value);
    if (element < band.columns * u32(tiling.spacing) || spans_rows) {
      step_down(job, band, band.top + row, element, cells);
    }
#pragma unroll
    for (int e = 0; e < kPackSize; ++e) tile[padded(threadIdx.x * kPackSize) + e] = cells[e];
  }
  __syncthreads();
  fold_columns(search, tiling, band, tile);
  search.combine_if_last();
}

}  // namespace cupyprims::detail
