// Writes `unique`'s inverse from the directory of table.cuh, and counts each place. Memory limits
// the first and the L2 cache's atomics the second, so together they take little longer than one.
//
// The places that a sample meets are counted in shared memory first, and a thread counts a run of
// one place in a register. So no frequent value queues up at its count.
//
// Parameters: those of table.cuh; kThreads and kItems.
#include "block/lines.cuh"
#include "common/ptx.cuh"
#include "common/scramble.cuh"
#include "unique/table.cuh"

namespace cupyprims::detail {

struct Results {
  u64* inverse;
  u64* counts;  // null, or zero at first
};

// A line for each thread: more would take the L1 cache from the directory. It lies in shared
// memory, and the whole block calls `start` and `finish`.
struct Counters {
  Lines<kThreads> lines;
  u32 counts[kThreads];

  // A place that occurs twice among a warp's samples is surely frequent, and chooses first.
  __device__ __forceinline__ void start(const Table& table) {
    lines.owners[threadIdx.x] = kNoSlot, counts[threadIdx.x] = 0;
    const u32 position = __umulhi(scrambled(threadIdx.x), u32(table.size));
    const u32 place = table.place_of(table.elements[position]);
    __syncthreads();
    if (__popc(__match_any_sync(kAllLanes, place)) > 1) lines.claim(place);
    __syncthreads();
    lines.claim(place);
    __syncthreads();
  }

  __device__ __forceinline__ void add(u64* totals, u32 place, u32 count) {
    if (const u32 line = lines.line_of(place); lines.owners[line] == place) {
      atomicAdd(counts + line, count);
    } else {
      atomicAdd(totals + place, u64(count));
    }
  }

  __device__ __forceinline__ void finish(u64* totals) const {
    __syncthreads();
    if (const u64 count = counts[threadIdx.x]) atomicAdd(totals + lines.owners[threadIdx.x], count);
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    number_slots(const Table table, const Results results) {
  __shared__ Counters counters;
  if (results.counts) counters.start(table);

  constexpr u64 kTile = kThreads * kItems;
  u32 place = 0, run = 0;
  for (u64 first = blockIdx.x * kTile + threadIdx.x; first < table.size;
       first += gridDim.x * kTile) {
    u32 places[kItems];
#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      places[i] =
          table.place_of(__ldcs(table.elements + lesser(first + i * kThreads, table.size - 1)));
    }
#pragma unroll
    for (u32 i = 0; i < kItems; ++i) {
      if (first + i * kThreads >= table.size) break;
      __stcs(results.inverse + first + i * kThreads, u64(places[i]));
      if (!results.counts) continue;
      if (run && places[i] != place) counters.add(results.counts, place, run), run = 0;
      place = places[i], ++run;
    }
  }
  if (run) counters.add(results.counts, place, run);
  if (results.counts) counters.finish(results.counts);
}

}  // namespace cupyprims::detail
