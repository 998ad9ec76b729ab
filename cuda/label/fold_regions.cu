// One read of a labelled array, which folds each region to its extremes, their first positions, or
// its size.
//
// A thread takes several adjacent elements at a time, and folds them in registers for as long as
// their label stays the same. Only such a run costs an atomic.
//
// Parameters: those of job.cuh; kThreads, kItems, kLines and kBlocksPerSm.
#include "common/access.cuh"
#include "label/job.cuh"

namespace cupyprims::detail {

constexpr bool kCounts = kGoal == Goal::kMedians,
               kFindsKeys = !kCounts && kGoal != Goal::kPositions;

using Word = Choose<kFindsKeys, Key, Position>;  // of the table that this kernel fills

template <class T>
struct Chunk {
  T items[kItems];

  // The last chunk repeats the last element.
  static __device__ __forceinline__ Chunk load(const T* array, Position first, Position size) {
    if (size - first >= kItems) return load_aligned<Chunk, 16>(array + first);
    Chunk chunk;
#pragma unroll
    for (int i = 0; i < kItems; ++i)
      chunk.items[i] = array[first + lesser<Position>(i, size - first - 1)];
    return chunk;
  }
};

struct Run {
  Label label;
  Position length;  // unless it counts, this only tells whether the run has begun
  Key keys[kSides];
  Position positions[kSides];

  __device__ __forceinline__ void add(const Job& job, Bits bits, Position position) {
#pragma unroll
    for (int side = 0; side < kSides; ++side) {
      const Key key = Order::key(bits, job.flip_of(side));
      if (length == 0 || key < keys[side]) keys[side] = key, positions[side] = position;
    }
    length = kCounts ? length + 1 : 1;
  }

  __device__ __forceinline__ bool has_won(const Memory& memory, u32 slot, int side) const {
    return Key(~keys[side]) == __ldg(memory.keys + slot * kSides + side);
  }

  __device__ __forceinline__ Word word(int side) const {
    return kCounts ? Word(length) : kFindsKeys ? Word(~keys[side]) : Word(~positions[side]);
  }
};

// The block's own entries, in front of the table in global memory.
struct Cache {
  Lines<kLines> lines;
  Word words[kLines][kSides];

  __device__ __forceinline__ void clear() {
    for (u32 line = threadIdx.x; line < kLines; line += kThreads) {
      lines.owners[line] = kNoSlot;
      for (Word& word : words[line]) word = 0;
    }
    __syncthreads();
  }

  __device__ __forceinline__ void add(const Memory& memory, u32 slot, const Run& run) {
    if (slot == kNoSlot) return;
#pragma unroll
    for (int side = 0; side < kSides; ++side) {
      if (kGoal == Goal::kPositions && !run.has_won(memory, slot, side)) continue;
      const Word word = run.word(side);
      if (lines.claim(slot)) {
        fold(words[lines.line_of(slot)][side], word);
      } else {
        fold_globally(memory, slot, side, word);
      }
    }
  }

  __device__ __forceinline__ void flush(const Memory& memory) const {
    __syncthreads();
    for (u32 line = threadIdx.x; line < kLines; line += kThreads) {
      if (lines.owners[line] == kNoSlot) continue;
#pragma unroll
      for (int side = 0; side < kSides; ++side) {
        fold_globally(memory, lines.owners[line], side, words[line][side]);
      }
    }
  }

 private:
  static __device__ __forceinline__ void fold(Word& entry, Word word) {
    kCounts ? atomicAdd(&entry, word) : atomicMax(&entry, word);
  }

  static __device__ __forceinline__ void fold_globally(const Memory& memory, u32 slot, int side,
                                                       Word word) {
    void* const table = kFindsKeys ? static_cast<void*>(memory.keys) : memory.numbers;
    if (word) {
      fold(static_cast<Word*>(table)[slot * kSides + side], word);
    } else if (kFindsKeys) {
      memory.is_present[slot] = 1;
    }
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    fold_regions(const Memory memory, const __grid_constant__ Job job) {
  __shared__ Cache cache;
  const Slots slots(job.index);
  const Position size = Position(job.size), chunks = Position((job.size + kItems - 1) / kItems);
  cache.clear();

  Run run{};
  const auto end_run = [&] {
    if (run.length) cache.add(memory, slots.of(number_in(run.label)), run);
    run.length = 0;
  };
  for (Position chunk = blockIdx.x * kThreads + threadIdx.x; chunk < chunks;
       chunk += gridDim.x * kThreads) {
    const Position first = chunk * kItems;
    const auto labels = Chunk<Label>::load(memory.labels, first, size);
    const auto elements = kCounts ? Chunk<Bits>{} : Chunk<Bits>::load(memory.elements, first, size);
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (labels.items[i] != run.label) end_run();
      run.label = labels.items[i];
      if (!kCounts || i < size - first) run.add(job, elements.items[i], first + i);
    }
  }
  end_run();
  cache.flush(memory);
}

}  // namespace cupyprims::detail
