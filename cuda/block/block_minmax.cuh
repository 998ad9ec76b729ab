// The "block_minmax" device header: minima and maxima with indices across a warp or a block, by
// the library's rules. See docs/device-headers.md.
#pragma once

#include "block/candidate.cuh"
#include "block/ranking.cuh"
#include "common/collectives.cuh"
#include "common/formats.cuh"

namespace cupyprims {

enum class NanPolicy { kPropagate, kIgnore };

namespace detail {

// A thread's position in a block of any shape, whose last warp may be part-full.
struct BlockRank {
  u32 rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  u32 threads = blockDim.x * blockDim.y * blockDim.z;
  u32 lane = rank % kLanes, warp = rank / kLanes;
  u32 lanes = lesser<u32>(kLanes, threads - warp * kLanes), warps = (threads - 1) / kLanes + 1;
};

template <class T, NanPolicy kPolicy, bool kFindsMax>
class RunningExtreme {
  static constexpr Nans kNans = kPolicy == NanPolicy::kIgnore ? Nans::kLast : Nans::kFirst;
  using Order = Ranking<FormatOf<T>, kNans, true>;
  using Bits = typename Order::Bits;

  // A thread may have no element, so this starts at the last position, unlike `Candidate::worst()`.
  struct State {
    Candidate<Bits, u64> best;
    u64 bits;

    __device__ __forceinline__ void consider(const State& other) {
      if (other.best.beats(best)) *this = other;
    }
  } state_ = {all_ones<Candidate<Bits, u64>>(), 0};

 public:
  // `index` is not negative. Elements may come in any order.
  __device__ __forceinline__ void add(T value, long long index) {
    const Bits bits = bit_cast<Bits>(value);
    state_.consider(
        {{Order::key(bits, kFindsMax ? kAllOnes<typename Order::Flip> : 0), u64(index)}, bits});
  }

  // Every thread of the warp calls it, and then holds the warp's extreme.
  __device__ __forceinline__ void reduce_warp() {
    const BlockRank self;
    const u32 mask = kAllLanes >> (kLanes - self.lanes);
#pragma unroll
    for (u32 distance = 1; distance < kLanes; distance *= 2) {
      state_.consider(value_of_lane(state_, lesser(self.lane + distance, self.lanes - 1), mask));
    }
    state_ = value_of_lane(state_, 0, mask);
  }

  // Every thread of the block calls it, and then holds the block's extreme.
  __device__ __forceinline__ void reduce_block() {
    __shared__ State warp_states[kLanes];
    const BlockRank self;
    reduce_warp();
    if (self.lane == 0) warp_states[self.warp] = state_;
    __syncthreads();
    for (u32 warp = self.lane; warp < self.warps; warp += self.lanes) {
      state_.consider(warp_states[warp]);
    }
    __syncthreads();  // the next call may write at once
    reduce_warp();
  }

  // The element at `index()`: a NaN if all were ignored, and zero if none was added.
  __device__ __forceinline__ T value() const { return bit_cast<T>(Bits(state_.bits)); }

  // -1 if no element was added, or if all were ignored.
  __device__ __forceinline__ long long index() const {
    return kNans == Nans::kLast && Order::is_nan(state_.best.key()) ? -1 : state_.best.position();
  }
};

}  // namespace detail

template <class T, NanPolicy kPolicy = NanPolicy::kPropagate>
using Minimum = detail::RunningExtreme<T, kPolicy, false>;

template <class T, NanPolicy kPolicy = NanPolicy::kPropagate>
using Maximum = detail::RunningExtreme<T, kPolicy, true>;

}  // namespace cupyprims
