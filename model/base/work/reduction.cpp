#include "model/base/work/reduction.h"

namespace loupe {
namespace {

/// A smaller one would take less time than waking a thread for it.
constexpr int64_t kChunkValues = 1 << 18;
/// A reduction keeps a sum for each.
constexpr int64_t kMostChunks = 4096;
/// So much of a file is enough for the system to read ahead in it, and for threads to keep to their own
/// pages.
constexpr int64_t kMostPieceValues = 1 << 22;

}  // namespace

Division::Division(const Tiling& tiling, int threads) : tiles_(tiling.size()) {
  if (tiles_ == 0) return;
  const int64_t tileValues = std::max<int64_t>(valueCount(tiling.tile(0)), 1);
  tilesPerChunk_ =
      std::max(divideRoundingUp(kChunkValues, tileValues), divideRoundingUp(tiles_, kMostChunks));
  const int64_t longestPiece = divideRoundingUp(kMostPieceValues, tilesPerChunk_ * tileValues);
  // The pieces shrink toward the end, so that all threads finish together.
  for (int64_t left = divideRoundingUp(tiles_, tilesPerChunk_); left > 0;) {
    const int64_t length = std::min(divideRoundingUp(left, int64_t{2} * threads), longestPiece);
    pieceStarts_.push_back(pieceStarts_.back() + length);
    left -= length;
  }
}

}  // namespace loupe
