// The second half of a counting sort: writes each value as often as it was counted.
//
// A warp takes a stretch of the output in aligned packs, so the work is even whatever the counts
// are. Most packs lie within one value's run, and cost a comparison and a store.
//
// Parameters: those of counting.cuh; kThreads and kPacks (for each thread).
#include "common/pack.cuh"
#include "sort/counting.cuh"

namespace cupyprims::detail {

constexpr int kPackSize = Pack<Key>::kSize, kStretch = kLanes * kPacks;

// Follows the runs of equal values up the output.
class Runs {
 public:
  __device__ __forceinline__ Runs(const Memory& memory, const Job& job)
      : starts_(memory.starts), job_(job) {}

  __device__ __forceinline__ Key bits_at(Offset position) {
    if (position >= end_) seek(position);
    return Map::decode(Key(next_key_ - 1), Key(job_.flip));
  }

  __device__ __forceinline__ Offset end() const { return end_; }

 private:
  __device__ __forceinline__ Offset start_of(u32 key) const {
    return key < kValues ? starts_[key] : Offset(job_.length);
  }

  // The wanted run is usually the next, but any number of values may be absent. So the search
  // doubles its step until it passes the position, and then halves it.
  __device__ __forceinline__ void seek(Offset position) {
    u32 key = next_key_, step = next_key_ ? 1 : kValues;
    for (; start_of(key + step) <= position; step *= 2) key += step;
    while (step /= 2) key += start_of(key + step) <= position ? step : 0;
    next_key_ = key + 1;
    end_ = start_of(next_key_);
  }

  const Offset* const starts_;
  const Job& job_;
  u32 next_key_ = 0;
  Offset end_ = 0;
};

extern "C" __global__ void __launch_bounds__(kThreads) fill(const Memory memory, const Job job) {
  const Offset length = Offset(job.length);
  const Offset head = lesser<Offset>(length, Pack<Key>::to_boundary(memory.output));
  const Offset packs = (length - head) / kPackSize;
  const Offset first = (Offset(blockIdx.x) * (kThreads / kLanes) + warp_id()) * kStretch;

  Runs runs(memory, job);
  for (Offset pack = first + lane_id(); pack < lesser(first + kStretch, packs); pack += kLanes) {
    const Offset position = head + pack * kPackSize;
    const u32 word = repeated(runs.bits_at(position));
    if (position + kPackSize <= runs.end()) {
      Pack<Key>{{word, word, word, word}}.store(memory.output + position);
    } else {
#pragma unroll 1
      for (Offset i = position; i < position + kPackSize; ++i) memory.output[i] = runs.bits_at(i);
    }
  }

  // The elements before and after the packs.
  const Offset body = packs * kPackSize;
  if (blockIdx.x == 0 && threadIdx.x < length - body) {
    const Offset position = threadIdx.x < head ? threadIdx.x : body + threadIdx.x;
    memory.output[position] = Runs(memory, job).bits_at(position);
  }
}

}  // namespace cupyprims::detail
