// A user's kernel on the "block_radix_sort" header. `Key` is declared before it.
extern "C" __global__ void __launch_bounds__(256) sort_tiles(const Key* in, Key* out) {
  using Sort = cupyprims::BlockRadixSort<Key, 256, 16>;
  __shared__ Sort::TempStorage storage;
  const size_t first = size_t(blockIdx.x) * 256 * 16 + threadIdx.x;
  Key keys[16];
  for (int i = 0; i < 16; ++i) keys[i] = in[first + i * 256];
  Sort(storage).sort_blocked_to_striped(keys);
  for (int i = 0; i < 16; ++i) out[first + i * 256] = keys[i];
}
