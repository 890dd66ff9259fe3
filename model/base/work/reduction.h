#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "model/base/tensor/region.h"
#include "model/base/work/work.h"

namespace loupe {

/// How the tiles of a scan are shared out. A chunk is a run of tiles, and depends on the tiling alone. A
/// piece is the run of chunks that a thread takes at a time.
class Division {
public:
  Division(const Tiling& tiling, int threads);

  int64_t chunks() const { return pieceStarts_.back(); }
  int64_t chunkOf(int64_t tile) const { return tile / tilesPerChunk_; }
  int64_t pieces() const { return std::ssize(pieceStarts_) - 1; }
  /// For the piece after the last, it is the number of tiles.
  int64_t firstTileOf(int64_t piece) const { return std::min(pieceStarts_[piece] * tilesPerChunk_, tiles_); }

private:
  int64_t tiles_;
  int64_t tilesPerChunk_ = 1;
  std::vector<int64_t> pieceStarts_{0};
};

/// Calls `visit(state, tile, chunk)` for each tile. Each thread has a state of its own, from `makeState()`,
/// and those are returned.
template <class MakeState, class Visit>
auto forEachTile(const Tiling& tiling, const Work& work, const MakeState& makeState, const Visit& visit) {
  using State = decltype(makeState());
  const Division division(tiling, work.threads);
  std::vector<std::unique_ptr<State>> states(work.threads);
  parallelFor(division.pieces(), work, [&](int worker, int64_t piece) {
    if (!states[worker])
      states[worker].reset(new State(makeState()));  // NOLINT(modernize-make-unique): it need not move
    for (int64_t tile = division.firstTileOf(piece); tile < division.firstTileOf(piece + 1); ++tile) {
      work.throwIfStopped();
      visit(*states[worker], tiling.tile(tile), division.chunkOf(tile));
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
  std::vector<Chunk> chunks(Division(tiling, work.threads).chunks());
  forEachTile(tiling, work, makeState, [&](auto& state, const Region& tile, int64_t chunk) {
    chunks[chunk].sum.merge(std::invoke(measure, state, tile));
  });
  Sum whole;
  for (const Chunk& chunk : chunks) whole.merge(chunk.sum);
  return whole;
}

}  // namespace loupe
