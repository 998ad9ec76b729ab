// What a running kernel can ask of the emulator.
#pragma once

namespace emulator {

using Word = unsigned long long;

struct Dimensions {
  unsigned x, y, z;
};

struct Position {
  Dimensions thread, block, block_size, grid_size;
};

// scheduler.cpp
[[gnu::const]] Position position();  // the same for as long as a thread runs the kernel
bool block_barrier(bool vote);       // returns whether any thread voted
void warp_barrier(unsigned mask);
unsigned ballot(unsigned mask, bool vote);
unsigned match(unsigned mask, Word value);
Word shuffle(unsigned mask, Word value, int source_lane);

// memory.cpp
void* dynamic_shared();
void* static_shared(const void* identity, unsigned long size, unsigned long alignment);
void check_read(const void* address, unsigned long size);
void begin_atomic(const void* address, unsigned long size);

}  // namespace emulator
