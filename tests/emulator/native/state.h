// What the scheduler and the memory checker share.
#pragma once

#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "interface.h"

namespace emulator {

constexpr int kLanes = 32;
constexpr size_t kStackBytes = 32 << 10;

// Who touched a byte of shared memory since the last barrier.
struct Visitors {
  static constexpr int16_t kSeveral = -1;
  uint32_t block_epoch, warp_epoch;
  int16_t warp, lane;
};

struct ByteHistory {
  Visitors readers, writers, updaters;
};

struct Thread {
  char* stack;
  jmp_buf resume;
  Word offered, received;  // in a warp's exchange
  int source_lane;
};

struct Warp {
  uint32_t alive, ready, exchanging;  // a bit for each lane
  uint32_t epoch;                     // counts __syncwarp calls
};

struct Block {
  unsigned index;
  std::vector<Thread*> threads;
  std::vector<Warp> warps;
  unsigned alive, at_barrier;
  bool votes, last_votes;
  uint32_t epoch;  // new after each __syncthreads, and never reused by a later block
  std::vector<char> shared;
  std::vector<ByteHistory> history;
};

// The thread that is running.
extern Block* block;
extern int thread_index;
extern uintptr_t thread_stack;  // every load and store is compared with it

// scheduler.cpp
void yield();
[[noreturn]] void fail(const std::string& message);

// memory.cpp
void begin_launch(size_t dynamic_shared_bytes);
void reset_shared(Block& block);

}  // namespace emulator
