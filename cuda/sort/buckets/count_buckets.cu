// Counts the keys of every bucket and pivot, and decides on the strategy before any key has moved.
//
// A row's last block lays out the work of the later kernels, and the last row's gives the verdict.
//
// Parameters: those of job.cuh; kCountsTies (see ties.cuh), kThreads and kItems (for each thread
// and tile).
#include "block/histogram.cuh"
#include "sort/buckets/layout.cuh"
#include "sort/buckets/ties.cuh"

namespace cupyprims::detail {

constexpr u32 kTileSize = kThreads * kItems;
static_assert(kTileSize < 1 << 16, "a tile's ties are counted in 16 bits");

struct CountJob {
  Divisor<u32> blocks_in_row;
  Windows windows;
  u64 histogram_bytes;
};

// The sort by digits needs zeros where the rows' tables were.
__device__ __forceinline__ void clear_histograms(const BucketMemory& memory, const CountJob& own,
                                                 u32 block, u32 blocks) {
  uint4* packs = static_cast<uint4*>(memory.histograms);
  const u64 end = own.histogram_bytes / 16;
  for (u64 i = u64(block) * kThreads + threadIdx.x; i < end; i += blocks * kThreads) packs[i] = {};
}

struct Counter {
  const BucketJob& job;
  const KeyCurve curve;
  const BlockHistogram<kThreads>& histogram;
  TieCounter ties;

  template <bool kPlain, bool kFull>
  __device__ __forceinline__ void count_tile(const Key* keys, u32 size) {
    const auto holds = [&](int i) { return kFull || threadIdx.x + i * kThreads < size; };
    Key bits[kItems] = {};
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (holds(i)) bits[i] = __ldg(keys + threadIdx.x + i * kThreads);
    }
    bool has_ties = false;
    const auto key_at = [&](int i) { return job.key_of(bits[i]); };
    const auto is_needed = [&](int i) { return kFull || i * kThreads < size; };
    curve.classify<kPlain, kItems>(key_at, is_needed, [&](int i, u32 key_class) {
      histogram.count(holds(i) ? key_class : kAllOnes<u32>);
      if (kCountsTies) has_ties |= is_tie(bits[i]);
    });
    if (!has_ties) return;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (holds(i)) ties.add(bits[i]);
    }
  }

  __device__ __forceinline__ void count_row(const Key* keys, u32 parts, const RowTables& tables) {
    const bool counts_ties = kCountsTies && histogram.first_bin == 0;
    const bool is_plain = curve.fit->is_plain;
    for (u32 tile = histogram.part; u64(tile) * kTileSize < job.length; tile += parts) {
      const u32 start = tile * kTileSize, size = u32(job.length) - start;
      if (size < kTileSize) {
        count_tile<false, false>(keys + start, size);
      } else {
        is_plain ? count_tile<true, true>(keys + start, size)
                 : count_tile<false, true>(keys + start, size);
      }
      if (counts_ties) ties.close_tile(tables.ties_in_tiles()[tile]);
    }
    if (counts_ties) ties.close_row(tables.state().ties);
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, 1024 / kThreads)
    count_buckets(const BucketMemory memory, const BucketJob job, const CountJob own) {
  extern __shared__ uint4 dynamic_shared[];
  if (memory.control->strategy != Strategy::kDigits) return;
  BucketState& state = *memory.state;
  if (state.sample_refuses || state.cost > 100 * job.rows * __popc(state.varying_digits)) {
    return clear_histograms(memory, own, blockIdx.x, gridDim.x);
  }
  const auto [row, block] = own.blocks_in_row.divide(blockIdx.x);
  const RowTables tables(memory, job, row);

  const KeyCurve curve{reinterpret_cast<Fit<Key>*>(dynamic_shared), job.curve};
  curve.copy<kThreads>(tables.curve());
  u32* counters = reinterpret_cast<u32*>(dynamic_shared + job.curve.bytes / 16);
  const BlockHistogram<kThreads> histogram(counters, own.windows, block);
  const Key* keys = static_cast<const Key*>(memory.input.keys) + row * job.length;
  Counter{job, curve, histogram}.count_row(keys, u32(own.windows.parts), tables);
  histogram.flush([&](u32 number) -> u32& { return tables.cursors()[number]; });

  if (!arrives_last(&tables.state().count_arrivals, u32(own.blocks_in_row.value))) return;
  using Layout = RowLayout<kThreads>;
  static_assert(sizeof(Layout::Storage) <= 6400,
                "cupyprims/_sort/regimes/buckets.py allows so much");
  Layout{memory, job, row, curve, *reinterpret_cast<Layout::Storage*>(counters)}.run();
  if (kCountsTies && job.overlaps && threadIdx.x == 0 && !can_save_ties(tables.state(), job)) {
    store_relaxed(&state.count_refuses, 1u);
  }

  if (!arrives_last(&state.counted_rows, u32(job.rows))) return;
  if (state.count_refuses) return clear_histograms(memory, own, 0, 1);
  if (threadIdx.x == 0) memory.control->strategy = Strategy::kBuckets;
}

}  // namespace cupyprims::detail
