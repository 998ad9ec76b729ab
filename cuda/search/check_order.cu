// Tells the host if a row is neither in ascending nor in descending order: a thread for each pair
// of neighbours.
//
// Parameters: Dtype (real) and kThreads.
#include "common/axes.cuh"
#include "common/keys.cuh"

#include "parameters"

namespace cupyprims::detail {

using Map = KeyMap<Dtype, Nans::kLast>;

struct Job {
  const u8* elements;
  u8* is_out_of_order;  // in the host's memory
  u64 last;
  i64 step;
};

extern "C" __global__ void __launch_bounds__(kThreads) check_order(const Job job) {
  const auto key_at = [&](u64 position) {
    const u8* element = job.elements + lesser(position, job.last) * job.step;
    return Map::merge_ties(Map::encode(load_element<Map::Key, true>(element), 0));
  };
  const u64 position = u64(blockIdx.x) * kThreads + threadIdx.x;
  const auto key = key_at(position), next = key_at(position + 1);
  const bool goes_back = key_at(job.last) < key_at(0) ? key < next : next < key;
  if (__syncthreads_or(goes_back) && threadIdx.x == 0) *job.is_out_of_order = 1;
}

}  // namespace cupyprims::detail
