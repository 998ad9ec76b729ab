// Extremes where a kept axis is contiguous, or nearly: down the columns of a matrix.
//
// A block lays a tile of `rows` x `pitch` elements over its threads, 16 bytes each, and steps it
// down the columns. A thread keeps a candidate for each of its elements, with the step as its
// place. At the end the candidates meet in shared memory, and each column is folded.
//
// Narrow rows are read flat: the tile's pitch is then the array's own, and a pack may span rows.
// Elements of the tile that belong to no column (gaps, overhang) are read, and never folded.
//
// Parameters: those of search.cuh; Step (holds any step's number), kAlignedPacks, kPacks (in flight
// for each thread), kThreads, kBlocksPerSm.
#include "reduce/search.cuh"
#include "reduce/team.cuh"

namespace cupyprims::detail {

// Mirrored in cupyprims/_reduce/regimes.py. A matrix is the last kept axis by the reduced ones.
struct Tiling {
  u64 width, spacing;  // the matrix's columns, and the elements from one to the next
  u64 reach;           // bytes from its first element to its end
  Divisor<u32> tiles_across;
  u64 columns, rows;  // of a tile
  Divisor<u32> pitch;
  u64 team_bits;
};

using Lane = Found<Step>;

constexpr int kLoadBytes = kAlignedPacks ? 16 : 16 + kPiece;

__device__ __forceinline__ Pack<Bits> load_pack(const u8* first) {
  const auto* elements = reinterpret_cast<const Bits*>(first);
  return kAlignedPacks ? Pack<Bits>::load(elements) : Pack<Bits>::load_unaligned<kPiece>(elements);
}

// Takes the packs that start at `first` in the rows `row`, `row + advance` and so on.
__device__ __forceinline__ void step_down(const Problem& problem, const u8* first, const u8* end,
                                          Count row, u32 advance, Lane (&lanes)[kPackSize]) {
  const Count length = problem.length;
  const u8* last_loadable = end - kLoadBytes;
  const u8* stand_in = last_loadable - reinterpret_cast<u64>(last_loadable) % 16;
  bool missed = false;
  for (Count step = 0, top = row; top < length; step += kPacks, top += kPacks * advance) {
    Pack<Bits> packs[kPacks];
    bool loaded[kPacks];
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      const u8* pack = first + problem.reduced.offset(top + i * advance, kBytes);
      const bool exists = top + i * advance < length;
      loaded[i] = exists && pack <= last_loadable;
      missed |= exists && !loaded[i];
      packs[i] = load_pack(loaded[i] ? pack : stand_in);
    }
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      if (!loaded[i]) continue;
#pragma unroll
      for (int e = 0; e < kPackSize; ++e) lanes[e].consider_later(Lane::in_pack(packs[i], e, step + i));
    }
  }

  // A pack at the very end of the matrix is read an element at a time.
  for (Count step = 0; missed && row < length; ++step, row += advance) {
    const u8* pack = first + problem.reduced.offset(row, kBytes);
    if (pack <= last_loadable) continue;
#pragma unroll
    for (int e = 0; e < kPackSize; ++e) {
      const u8* element = pack + e * sizeof(Bits);
      if (element < end) lanes[e].consider(Lane::of(load_element<Bits, true>(element), step));
    }
  }
}

// Keeps both a thread's run of writes and a warp's run of reads off each other's banks.
__device__ __forceinline__ u32 padded(u32 position) { return position + position / kLanes; }

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    columns(const u8* input, const Problem problem, const Tiling tiling, Partial* partials,
            u8* result0, u8* result1, u8* result2, u8* result3) {
  extern __shared__ Lane tile[];
  const Search search{problem, input, partials, {result0, result1, result2, result3}};
  const auto [band, across] = tiling.tiles_across.divide(blockIdx.x);
  const auto [matrix, split] = problem.splits.divide(band);
  const Count first_column = Count(across) * u32(tiling.columns);
  const u32 columns = lesser<Count>(tiling.columns, Count(tiling.width) - first_column);
  const u32 rows = tiling.rows, pitch = tiling.pitch.value, spacing = tiling.spacing;
  const u32 advance = u32(problem.splits.value) * rows;
  const Count first_output = matrix * Count(tiling.width);

  // Step down the columns.
  const auto [row, position] = tiling.pitch.divide(threadIdx.x * kPackSize);
  if (row < rows) {
    Lane lanes[kPackSize];
    for (Lane& lane : lanes) lane = Lane::nothing();
    const u8* elements = search.first_element(first_output);
    if (position < columns * spacing || position + kPackSize > pitch) {
      const u8* first = elements + (u64(first_column) * spacing + position) * sizeof(Bits);
      step_down(problem, first, elements + tiling.reach, split * rows + row, advance, lanes);
    }
#pragma unroll
    for (int e = 0; e < kPackSize; ++e) tile[padded(threadIdx.x * kPackSize) + e] = lanes[e];
  }
  __syncthreads();

  // Fold each column of the tile.
  const Team team{0, u32(tiling.team_bits)};
  for (u32 column = team.slot(); column - team.slot() < columns; column += team.teams_in_block()) {
    auto best = Partial::nothing();
#pragma unroll 1
    for (u32 r = team.member(); r < rows && column < columns; r += team.size()) {
      const Lane& lane = tile[padded(r * pitch + column * spacing)];
      best.consider(lane.relocate<Count>(split * rows + r, advance));
    }
    best = team.fold_in_warp(best);
    if (column < columns && team.member() == 0) {
      search.hand_in(first_output + first_column + column, split, best);
    }
  }
}

}  // namespace cupyprims::detail
