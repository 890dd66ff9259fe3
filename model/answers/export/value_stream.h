#pragma once

#include <algorithm>
#include <vector>

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// Calls `visit(reader, tile)` for the tiles of a region, in row-major order. `valueBytes` is what it needs
/// for each value.
template <class Visit>
void forEachTileInOrder(const Tensor& tensor, const Region& region, int64_t valueBytes, const Work& work,
                        const Visit& visit) {
  // Across the order of storage, each tile takes a little from every page, so there must be few tiles.
  const bool followsStorage = std::ranges::is_sorted(tensor.axesInStorageOrder());
  const Tiling tiling(region, followsStorage ? 1 << 16 : (64 << 20) / valueBytes);
  if (tiling.size() == 0) return;
  const auto reader = tensor.reader(work.stop);
  for (int64_t number = 0; number < tiling.size(); ++number) {
    work.throwIfStopped();
    visit(*reader, tiling.tile(number));
    work.report((number + 1.0) / tiling.size());
  }
}

/// Calls `visit(value)` for each exact value of a region, in row-major order. None is ever stale.
template <class Visit>
void forEachValue(const Tensor& tensor, const Region& region, const Work& work, const Visit& visit) {
  std::vector<Scalar> values;
  forEachTileInOrder(tensor, region, 2 * sizeof(Scalar), work,
                     [&](Tensor::Reader& reader, const Region& tile) {
                       values.resize(valueCount(tile));
                       reader.read(tile, values);
                       tensor.verifyUnchanged();
                       for (const Scalar& value : values) visit(value);
                     });
}

}  // namespace loupe
