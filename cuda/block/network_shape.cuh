// The tile of a block whose teams of lanes each take one short row into registers.
#pragma once

#include "block/tile.cuh"

namespace cupyprims::detail {

// `kTeam` lanes hold a row, `kItems` each. A team takes `kRounds` rows in turn, so that the
// shortest still keep enough loads in flight.
template <int kBlockThreads, int kTeam, int kItems, int kRounds, bool kIsWalkedAcross>
struct NetworkShape {
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kRows = kThreads / kTeam * kRounds;
  static constexpr int kLength = kTeam * kItems;
  static constexpr int kLeastLength = kLength / 2;

  // Odd pitches avoid bank conflicts: between a warp's lanes, and between rows in a walk across.
  static constexpr int kLanePitch = kItems | 1;
  static constexpr int kRowPitch = kTeam * kLanePitch | kIsWalkedAcross;
  static constexpr int kSlots = kRows * kRowPitch;

  static __device__ __forceinline__ u32 slot(Cell cell) {
    const u32 gaps = kTeam > 1 ? cell.position / kItems * (kLanePitch - kItems) : 0;
    return cell.row * kRowPitch + cell.position + gaps;
  }
};

}  // namespace cupyprims::detail
