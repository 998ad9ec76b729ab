// Sets the bit of each value that occurs; see table.cuh. A block has its own bitmap in shared
// memory if that holds it, and a thread collects the bits of one word in a register.
//
// Parameters: those of table.cuh; kThreads and kPacks (for each thread and tile).
#include "block/stream.cuh"
#include "common/ptx.cuh"
#include "unique/table.cuh"

namespace cupyprims::detail {

struct Bitmap {
  u32* words;        // zero at first
  u64 staged_words;  // all of them, or none
};

// A read is cheaper than an atomic, and most bits are soon set.
__device__ __forceinline__ void set_bits(u32* word, u32 bits) {
  if (bits & ~load_relaxed(word)) atomicOr(word, bits);
}

template <class SetBits>
__device__ __forceinline__ void mark_elements(const Table& table, SetBits set_bits_of) {
  u32 word = 0, bits = 0;
  for_each_key<kThreads, kPacks>(table.elements, table.size, blockIdx.x, gridDim.x,
                                 [&](Bits element) {
                                   const u32 slot = table.slot_of(element);
                                   if (slot / 32 != word) set_bits_of(word, bits), bits = 0;
                                   word = slot / 32, bits |= 1u << slot % 32;
                                 });
  set_bits_of(word, bits);
}

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    mark_slots(const Table table, const Bitmap bitmap) {
  extern __shared__ uint4 dynamic_shared[];
  u32* const staged = reinterpret_cast<u32*>(dynamic_shared);
  if (!bitmap.staged_words) {
    return mark_elements(table, [&](u32 word, u32 bits) { set_bits(bitmap.words + word, bits); });
  }
  for (u32 i = threadIdx.x; i < bitmap.staged_words; i += kThreads) staged[i] = 0;
  __syncthreads();
  mark_elements(table, [&](u32 word, u32 bits) { atomicOr(staged + word, bits); });
  __syncthreads();
  for (u32 i = threadIdx.x; i < bitmap.staged_words; i += kThreads) {
    if (staged[i]) atomicOr(bitmap.words + i, staged[i]);
  }
}

}  // namespace cupyprims::detail
