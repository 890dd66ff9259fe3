#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "model/base/tensor/region.h"
#include "model/base/work/work.h"

namespace loupe {

/// Threads take tiles a chunk at a time. The chunks depend on the tiling alone.
inline int64_t tilesPerChunk(const Tiling& tiling) {
  constexpr int64_t kChunkValues = 1 << 22;
  constexpr int64_t kMostChunks = 4096;
  return tiling.size() == 0 ? 1
                            : std::max(divideRoundingUp(kChunkValues, valueCount(tiling.tile(0))),
                                       divideRoundingUp(tiling.size(), kMostChunks));
}

/// Calls `visit(state, tile, chunk)` for each tile. Each thread has a state of its own, from `makeState()`,
/// and those are returned.
template <class MakeState, class Visit>
auto forEachTile(const Tiling& tiling, const Work& work, const MakeState& makeState, const Visit& visit) {
  using State = decltype(makeState());
  const int64_t perChunk = tilesPerChunk(tiling);
  std::vector<std::unique_ptr<State>> states(work.threads);
  parallelFor(divideRoundingUp(tiling.size(), perChunk), work, [&](int worker, int64_t chunk) {
    if (!states[worker])
      states[worker].reset(new State(makeState()));  // NOLINT(modernize-make-unique): it need not move
    for (int64_t tile = chunk * perChunk; tile < std::min((chunk + 1) * perChunk, tiling.size()); ++tile) {
      work.throwIfStopped();
      visit(*states[worker], tiling.tile(tile), chunk);
    }
  });
  std::erase(states, nullptr);
  return states;
}

/// Merges the sums that `measure(state, tile)` gives, in an order that position fixes. So rounding does not
/// depend on the number of threads.
template <class Sum, class MakeState, class Measure>
Sum reduceTiles(const Tiling& tiling, const Work& work, const MakeState& makeState, const Measure& measure) {
  // Threads would slow each other down by writing to one cache line.
  struct alignas(64) Chunk {
    Sum sum;
  };
  std::vector<Chunk> chunks(divideRoundingUp(tiling.size(), tilesPerChunk(tiling)));
  forEachTile(tiling, work, makeState, [&](auto& state, const Region& tile, int64_t chunk) {
    chunks[chunk].sum.merge(std::invoke(measure, state, tile));
  });
  Sum whole;
  for (const Chunk& chunk : chunks) whole.merge(chunk.sum);
  return whole;
}

}  // namespace loupe
