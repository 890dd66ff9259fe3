#include "model/analysis/find_value.h"

#include <cmath>

#include "model/decode/tile_reader.h"

namespace loupe {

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
    for (size_t i = 0; i < values.size(); ++i) {
      if (isInteger(tensor.layout().kind) ? exact[i] == wanted : isLike(values[i])) return indexAt(tile, i);
    }
  }
  tensor.verifyUnchanged();
  return std::nullopt;
}

}  // namespace loupe
