#pragma once

#include "model/answers/analysis/stored_values.h"
#include "model/base/work/reduction.h"
#include "model/reading/decode/tile_reader.h"

namespace loupe {

/// Few enough that they stay in the first-level cache.
inline constexpr int64_t kScanTileValues = 1 << 13;

/// For a kernel that takes values wherever they lie. They are decoded only if they are of another type.
template <class Real>
std::span<const Unaligned<Real>> readInPlace(const Tensor& tensor, TileReader<Real>& reader,
                                             const Region& tile) {
  constexpr DType kStoredAsReal = std::same_as<Real, float> ? DType::F32 : DType::F64;
  return tensor.layout().elementType == kStoredAsReal
             ? viewedAs<Unaligned<Real>>(reader.source().elements(tile))
             : viewedAs<Unaligned<Real>>(reader.read(tile));
}

/// Calls `count(counter, tileReader, tile)` for all values, in no particular order. Each thread has a counter
/// of its own, from `makeCounter()`, and those are returned.
template <class Real, class MakeCounter, class Count>
auto countInTiles(const Tensor& tensor, const Work& work, const MakeCounter& makeCounter, const Count& count,
                  int64_t tileValues = kScanTileValues) {
  const TensorPtr values = tensor.unordered();
  const auto makeState = [&] { return std::pair(makeCounter(), TileReader<Real>(*values, work.stop)); };
  const auto visit = [&](auto& state, const Region& tile, int64_t /*chunk*/) {
    count(state.first, state.second, tile);
  };
  // One thread adds up all counters afterwards, which takes it as long as to count a tenth of this.
  constexpr int64_t kLeastValuesPerThread = 1 << 19;
  const Work limited = work.withAtMost(tensor.count() / kLeastValuesPerThread);
  std::vector<decltype(makeCounter())> counters;
  for (const auto& state : forEachTile(values->tiling(tileValues), limited, makeState, visit))
    counters.push_back(std::move(state->first));
  values->verifyUnchanged();
  return counters;
}

}  // namespace loupe
