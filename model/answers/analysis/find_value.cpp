#include "model/answers/analysis/find_value.h"

#include <algorithm>
#include <cmath>

#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

constexpr int64_t kRowTileValues = 1 << 14;
/// Nearly every row shows within this many values that it is not zero, so the rest of it is never decoded.
constexpr int64_t kFirstValues = 32;

bool areZero(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return value == 0; });
}

}  // namespace

std::optional<Index> findValue(const Tensor& tensor, const Scalar& wanted, const Work& work) {
  const double target = toDouble(wanted);
  const auto isLike = [&](double value) {
    return value == target || (!std::isfinite(value) && std::fpclassify(value) == std::fpclassify(target));
  };
  const Tiling tiling = tensor.tiling(1 << 15);
  TileReader<double> reader(tensor, work.stop);
  for (int64_t number = 0; number < tiling.size(); ++number) {
    work.throwIfStopped();
    work.report(static_cast<double>(number) / tiling.size());
    const Region tile = tiling.tile(number);
    const auto values = reader.read(tile);
    if (std::ranges::none_of(values, isLike)) continue;
    // Neighbouring 64-bit integers are one and the same double.
    const std::vector<Scalar> exact = readExactly(tensor, tile, work.stop);
    for (size_t i = 0; i < values.size(); ++i)
      if (isInteger(tensor.layout().kind) ? exact[i] == wanted : isLike(values[i])) return indexAt(tile, i);
  }
  tensor.verifyUnchanged();
  return std::nullopt;
}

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
    for (int64_t first = 0; first < std::ssize(values); first += firstValues)
      if (areZero(values.subspan(first, firstValues)) && isZeroToTheEnd(indexAt(tile, first)))
        receive(indexAt(tile, first));
  }
  tensor.verifyUnchanged();
}

}  // namespace loupe
