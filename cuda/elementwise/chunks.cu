// Applies a function to operands that lie along one axis. Each byte moves once.
//
// A thread takes one chunk: as many consecutive elements as fill 16 bytes of the widest array.
// Chunks start where the result is aligned, and the few elements before the first and after the
// last get a thread each. A thread loads all that it needs before it stores, so the result may be
// an operand.
//
// Parameters: those of function.cuh; Target, and A to D, from operands.cuh; kThreads; kItems.
#include "elementwise/function.cuh"

namespace cupyprims::detail {

// Each is an address or a number from the host, and takes one word.
struct Operands {
  alignas(8) Target target;
  alignas(8) A a;
  alignas(8) B b;
  alignas(8) C c;
  alignas(8) D d;
};

struct Job {
  i64 size, head, chunks;  // elements in all, elements before the first chunk, and chunks
  Steps target, a, b, c, d;
};

template <int kCount>
__device__ __forceinline__ void transform(const Operands& operands, const Job& job, i64 first) {
  const auto as = operands.a.load<kCount>(first, job.a);
  const auto bs = operands.b.load<kCount>(first, job.b);
  const auto cs = operands.c.load<kCount>(first, job.c);
  const auto ds = operands.d.load<kCount>(first, job.d);
  Chunk<Function::Result, kCount> results;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    results.items[i] = Function::call(as.items[i], bs.items[i], cs.items[i], ds.items[i]);
  }
  operands.target.store(first, job.target, results);
}

extern "C" __global__ void __launch_bounds__(kThreads)
    chunks(const Operands operands, const Job job) {
  const i64 thread = i64(blockIdx.x) * kThreads + threadIdx.x;
  if (thread < job.chunks) {
    transform<kItems>(operands, job, job.head + thread * kItems);
  } else if constexpr (kItems > 1) {
    const i64 spare = thread - job.chunks;
    const i64 element = spare < job.head ? spare : spare + job.chunks * kItems;
    if (element < job.size) transform<1>(operands, job, element);
  }
}

}  // namespace cupyprims::detail
