// The function that a call applies to each element, for chunks.cu and for an ElementwiseKernel.
//
// Parameters: Prototype, a function type; kFunction, the overload that has it.
#pragma once

#include "elementwise/float4.cuh"
#include "elementwise/intrinsics.cuh"
#include "elementwise/operands.cuh"

namespace cupyprims::detail {

__device__ float4 pack(float x, float y, float z, float w) { return {x, y, z, w}; }

}  // namespace cupyprims::detail

#include "parameters"

namespace cupyprims::detail {

template <class>
struct Caller;

template <class Result_, class... Parameters>
struct Caller<Result_(Parameters...)> {
  using Result = Result_;

  // Integers convert as in any C call, and spare arguments are dropped.
  template <class... Spare>
  static __device__ __forceinline__ Result call(Parameters... arguments, Spare...) {
    return kFunction(arguments...);
  }
};

using Function = Caller<Prototype>;

// An ElementwiseKernel knows no float4, so it carries one as a complex128.
template <class Carrier>
using Carried = Choose<sizeof(Carrier) == sizeof(float4), float4, Carrier>;

template <class Carrier, class... Carriers>
__device__ __forceinline__ void evaluate(Carrier& result, const Carriers&... operands) {
  store_aligned<sizeof(Carrier)>(&result, Function::call(bit_cast<Carried<Carriers>>(operands)...));
}

}  // namespace cupyprims::detail
