#include "model/analysis/zero_rows.h"

#include <algorithm>

#include "model/decode/tile_reader.h"

namespace loupe {
namespace {

constexpr int64_t kRowTileValues = 1 << 14;
/// Nearly every row shows within this many values that it is not zero, so the rest of it is never decoded.
constexpr int64_t kFirstValues = 32;

bool areZero(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return value == 0; });
}

}  // namespace

void findZeroRows(const Tensor& tensor, const Work& work, const std::function<void(const Index&)>& receive) {
  const int64_t columns = tensor.shape().back();
  const int64_t firstValues = std::min(columns, kFirstValues);
  Region starts = wholeRegion(tensor.shape());
  starts.back().count = firstValues;
  const Tiling tiling(starts, kRowTileValues);
  TileReader<double> rowStarts(tensor, work.stop);
  TileReader<double> rests(tensor, work.stop);

  const auto isZeroToTheEnd = [&](const Index& start) {
    Region rest = regionAt(start);
    for (int64_t column = firstValues; column < columns; column += kRowTileValues) {
      work.throwIfStopped();
      rest.back() = {column, std::min(kRowTileValues, columns - column)};
      if (!areZero(rests.read(rest))) return false;
    }
    return true;
  };
  for (int64_t number = 0; number < tiling.size(); ++number) {
    work.throwIfStopped();
    const Region tile = tiling.tile(number);
    const auto values = rowStarts.read(tile);
    for (int64_t first = 0; first < std::ssize(values); first += firstValues) {
      if (areZero(values.subspan(first, firstValues)) && isZeroToTheEnd(indexAt(tile, first)))
        receive(indexAt(tile, first));
    }
  }
  tensor.verifyUnchanged();
}

}  // namespace loupe
