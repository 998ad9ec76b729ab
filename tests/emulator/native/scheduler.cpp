// Runs a grid on one OS thread, with a fiber for each CUDA thread. A seed decides the schedule.
//
// Several blocks are resident and take turns, so look-back has to wait. Within a block one warp
// runs until it is stuck, which exposes missing barriers. Within a warp, lanes advance together
// from one atomic or exchange to the next: in lane order as on a GPU, or shuffled as CUDA allows.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "state.h"

namespace emulator {

Block* block;
int thread_index;
uintptr_t thread_stack;

// Mirrored in ../standin/cupy/_machine.py.
struct Launch {
  void (*entry)(void**);
  void** arguments;
  unsigned blocks, threads, shared_bytes;
  unsigned seed, resident_blocks, shuffles_lanes;
  Word ballots;  // and matches, counted for the caller
};

namespace {

// Lane steps without a barrier or an exit anywhere in the grid, after which it is taken for hung.
constexpr Word kPatience = 50'000'000;

Launch* launch;
jmp_buf scheduler;
std::string failure;
std::mt19937 chance;
std::vector<Thread*> idle_threads;
uint32_t epochs;
Word steps_without_progress;

Thread& self() { return *block->threads[thread_index]; }
Warp& own_warp() { return block->warps[thread_index / kLanes]; }
uint32_t own_bit() { return 1u << thread_index % kLanes; }

void suspend(Thread& thread) {
  if (!_setjmp(thread.resume)) _longjmp(scheduler, 1);
}

void release_barrier_if_full() {
  steps_without_progress = 0;
  if (block->at_barrier < block->alive) return;
  block->at_barrier = 0;
  block->last_votes = std::exchange(block->votes, false);
  block->epoch = ++epochs;
  for (Warp& warp : block->warps) warp.ready = warp.alive;
}

// Fibers are made once and reused: only entering a new stack needs the slow ucontext calls.
Thread* newborn;

void fiber_main() {
  for (Thread& thread = *newborn;;) {
    suspend(thread);
    launch->entry(launch->arguments);
    own_warp().alive &= ~own_bit();
    --block->alive;
    release_barrier_if_full();
  }
}

Thread* acquire_thread() {
  if (idle_threads.empty()) {
    void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    newborn = new Thread{static_cast<char*>(stack)};
    ucontext_t context;
    getcontext(&context);
    // Stacks that all start at one page offset would fight over a few cache sets.
    context.uc_stack = {stack, 0,
                        kStackBytes - reinterpret_cast<size_t>(stack) / kStackBytes % 64 * 64};
    makecontext(&context, fiber_main, 0);
    if (!_setjmp(scheduler)) setcontext(&context);
    return newborn;
  }
  Thread* thread = idle_threads.back();
  idle_threads.pop_back();
  return thread;
}

void start(Block& slot, unsigned index) {
  slot.index = index;
  while (slot.threads.size() < launch->threads) slot.threads.push_back(acquire_thread());
  slot.warps.assign(launch->threads / kLanes, {~0u, ~0u, 0, 0});
  slot.alive = launch->threads;
  slot.at_barrier = 0;
  slot.votes = false;
  slot.epoch = ++epochs;
  reset_shared(slot);
}

[[gnu::noinline]] void resume(int index) {
  thread_index = index;
  thread_stack = reinterpret_cast<uintptr_t>(self().stack);
  own_warp().ready &= ~own_bit();
  if (!_setjmp(scheduler)) _longjmp(self().resume, 1);
}

void step_warp(int warp) {
  int lanes[kLanes];
  std::iota(lanes, lanes + kLanes, 0);
  if (launch->shuffles_lanes) std::shuffle(lanes, lanes + kLanes, chance);
  const uint32_t ready = block->warps[warp].ready;
  for (int lane : lanes) {
    if (ready >> lane & 1 && failure.empty()) resume(warp * kLanes + lane);
  }
  steps_without_progress += kLanes;
}

void run_turn() {
  const int warps = block->warps.size();
  int warp = chance() % warps;
  for (int steps = 1 << chance() % 10; steps-- && block->alive && failure.empty();) {
    for (int tried = 0; !block->warps[warp].ready; warp = (warp + 1) % warps) {
      if (++tried > warps) {
        failure = "deadlock: threads wait at different barriers or warp operations";
        return;
      }
    }
    step_warp(warp);
  }
  if (steps_without_progress > kPatience) failure = "livelock: a thread spins for ever";
}

// Waits for the whole warp; the last lane to arrive runs `deliver` on the warp's threads.
template <class Deliver>
Word exchange(unsigned mask, Word value, Deliver deliver) {
  if (mask != ~0u) fail("only whole-warp masks are emulated");
  self().offered = value;
  Warp& warp = own_warp();
  if ((warp.exchanging |= own_bit()) == mask) {
    deliver(&block->threads[thread_index / kLanes * kLanes]);
    warp.ready = std::exchange(warp.exchanging, 0);
  }
  suspend(self());
  return self().received;
}

}  // namespace

Position position() {
  return {
      {unsigned(thread_index)}, {block->index}, {launch->threads, 1, 1}, {launch->blocks, 1, 1}};
}

void yield() {
  own_warp().ready |= own_bit();
  suspend(self());
}

void fail(const std::string& message) {
  failure = message + " in thread " + std::to_string(thread_index) + " of block " +
            std::to_string(block->index);
  _longjmp(scheduler, 1);
}

bool block_barrier(bool vote) {
  block->votes |= vote;
  ++block->at_barrier;
  release_barrier_if_full();
  suspend(self());
  return block->last_votes;
}

void warp_barrier(unsigned mask) {
  exchange(mask, 0, [](Thread**) { ++own_warp().epoch; });
}

unsigned ballot(unsigned mask, bool vote) {
  return exchange(mask, vote, [](Thread** lanes) {
    Word votes = 0;
    for (int lane = 0; lane < kLanes; ++lane) votes |= lanes[lane]->offered << lane;
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane]->received = votes;
    ++launch->ballots;
  });
}

unsigned match(unsigned mask, Word value) {
  return exchange(mask, value, [](Thread** lanes) {
    for (int lane = 0; lane < kLanes; ++lane) {
      Word& peers = lanes[lane]->received = 0;
      for (int i = 0; i < kLanes; ++i)
        peers |= Word(lanes[i]->offered == lanes[lane]->offered) << i;
    }
    ++launch->ballots;
  });
}

Word shuffle(unsigned mask, Word value, int source_lane) {
  self().source_lane = source_lane;
  return exchange(mask, value, [](Thread** lanes) {
    for (int lane = 0; lane < kLanes; ++lane) {
      lanes[lane]->received = lanes[lanes[lane]->source_lane]->offered;
    }
  });
}

// Returns an empty string, or what went wrong.
extern "C" const char* run_grid(Launch* request) {
  launch = request;
  failure.clear();
  chance.seed(launch->seed);
  steps_without_progress = 0;
  begin_launch(launch->shared_bytes);

  // CUDA promises no order among blocks.
  std::vector<unsigned> waiting(launch->blocks);
  std::iota(waiting.begin(), waiting.end(), 0);
  std::shuffle(waiting.begin(), waiting.end(), chance);

  static std::vector<Block> slots;
  slots.resize(launch->resident_blocks);
  for (Block& slot : slots) slot.alive = 0;
  for (unsigned finished = 0; finished < launch->blocks && failure.empty();) {
    block = &slots[chance() % slots.size()];
    if (!block->alive) {
      if (waiting.empty()) continue;
      start(*block, waiting.back());
      waiting.pop_back();
    }
    run_turn();
    finished += !block->alive;
  }

  // After a failure the fibers are stuck inside the kernel, and are abandoned.
  for (Block& slot : slots) {
    if (failure.empty())
      idle_threads.insert(idle_threads.end(), slot.threads.begin(), slot.threads.end());
    slot.threads.clear();
  }
  return failure.c_str();
}

}  // namespace emulator
