// Checks every load and store of a kernel for bounds, alignment and races in shared memory.
//
// Kernels are compiled with -fsanitize=thread but not linked with its library, so the calls that
// the compiler puts before each access arrive here.
#include <dlfcn.h>

#include <algorithm>
#include <map>

#include "state.h"

namespace emulator {
namespace {

enum class Access { kRead, kWrite, kAtomic };

struct Range {
  uintptr_t begin, end;

  bool holds(uintptr_t address, size_t size) const {
    return address >= begin && address + size <= end;
  }
};

// A block's shared memory is this much for its variables, and then the dynamic part.
constexpr size_t kStaticSharedBytes = 48 << 10;

std::map<uintptr_t, Range> allocations;  // by their ends
Range recent[4];
std::map<const void*, size_t> variable_offsets;
size_t static_bytes, dynamic_bytes;

bool conflicts(const Visitors& earlier, const Visitors& now) {
  if (earlier.block_epoch != now.block_epoch) return false;
  return earlier.warp != now.warp ||
         (earlier.warp_epoch == now.warp_epoch && earlier.lane != now.lane);
}

void record(Visitors& visitors, const Visitors& now) {
  if (!conflicts(visitors, now)) {
    visitors = now;
  } else {
    (visitors.warp != now.warp ? visitors.warp : visitors.lane) = Visitors::kSeveral;
  }
}

void check_shared(size_t offset, size_t size, Access access) {
  if (offset < kStaticSharedBytes && offset + size > static_bytes) fail("out-of-bounds access");
  const int16_t warp = thread_index / kLanes, lane = thread_index % kLanes;
  const Visitors now{block->epoch, block->warps[warp].epoch, warp, lane};
  for (size_t i = offset; i < offset + size; ++i) {
    auto& [readers, writers, updaters] = block->history[i];
    if (conflicts(writers, now) || (access != Access::kRead && conflicts(readers, now)) ||
        (access != Access::kAtomic && conflicts(updaters, now))) {
      fail("race in shared memory");
    }
    record(access == Access::kRead ? readers : access == Access::kWrite ? writers : updaters, now);
  }
}

void check_global(uintptr_t address, size_t size, Access access) {
  for (const Range& range : recent) {
    if (range.holds(address, size)) return;
  }
  if (auto found = allocations.upper_bound(address);
      found != allocations.end() && found->second.holds(address, size)) {
    std::rotate(recent, std::end(recent) - 1, std::end(recent));
    recent[0] = found->second;
    return;
  }
  Dl_info module;  // the compiler keeps some constants in the kernel's own image
  if (access == Access::kRead && dladdr(reinterpret_cast<void*>(address), &module)) return;
  fail("out-of-bounds access");
}

void check_beyond_stack(uintptr_t address, size_t size, size_t alignment, Access access) {
  if (address % alignment) fail("misaligned access");
  const auto shared = reinterpret_cast<uintptr_t>(block->shared.data());
  if (Range{shared, shared + block->shared.size()}.holds(address, size)) {
    check_shared(address - shared, size, access);
  } else {
    check_global(address, size, access);
  }
}

// Most accesses are to a thread's own variables, so this test is inlined in each hook.
[[gnu::always_inline]] inline void check(const void* pointer, size_t size, size_t alignment,
                                         Access access) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (address - thread_stack >= kStackBytes) check_beyond_stack(address, size, alignment, access);
}

}  // namespace

void begin_launch(size_t dynamic_shared_bytes) {
  dynamic_bytes = dynamic_shared_bytes;
  static_bytes = 0;
  variable_offsets.clear();
  std::fill(recent, std::end(recent), Range{});
}

void reset_shared(Block& slot) {
  slot.shared.assign(kStaticSharedBytes + dynamic_bytes, char(0xcd));
  if (slot.history.size() < slot.shared.size()) slot.history.resize(slot.shared.size());
}

void* dynamic_shared() { return block->shared.data() + kStaticSharedBytes; }

void* static_shared(const void* identity, size_t size, size_t alignment) {
  const size_t offset = (static_bytes + alignment - 1) / alignment * alignment;
  const auto [variable, is_new] = variable_offsets.try_emplace(identity, offset);
  if (is_new && (static_bytes = offset + size) > kStaticSharedBytes) {
    fail("more static shared memory than is emulated");
  }
  return block->shared.data() + variable->second;
}

void check_read(const void* address, size_t size) { check(address, size, size, Access::kRead); }

void begin_atomic(const void* address, size_t size) {
  yield();
  check(address, size, size, Access::kAtomic);
}

// A volatile access lets other threads run, or a spin would never end.
#define HOOKS(size)                                                           \
  void __tsan_read##size(void* p) { check(p, size, size, Access::kRead); }    \
  void __tsan_write##size(void* p) { check(p, size, size, Access::kWrite); }  \
  void __tsan_volatile_read##size(void* p) { yield(), __tsan_read##size(p); } \
  void __tsan_volatile_write##size(void* p) { yield(), __tsan_write##size(p); }

extern "C" {

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_init() {}
void __tsan_read_range(void* p, size_t size) { check(p, size, 1, Access::kRead); }
void __tsan_write_range(void* p, size_t size) { check(p, size, 1, Access::kWrite); }

void add_allocation(uintptr_t begin, size_t size) {
  allocations[begin + size] = {begin, begin + size};
}
void remove_allocation(uintptr_t begin, size_t size) { allocations.erase(begin + size); }
}

}  // namespace emulator
