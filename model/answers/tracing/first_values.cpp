#include "model/answers/tracing/first_values.h"

#include <algorithm>

#include "model/answers/tracing/fit.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {

FirstValues FirstValues::of(const LineUsage& usage, Lines lines, const std::stop_token& stop) {
  // An embedding may start with padding tokens, whose rows are zeros.
  constexpr int64_t kMostConstantLines = 8;
  FirstValues first;
  std::vector<float>& values = first.values;
  errorIn([&] {
    LineReader reader(*usage.tensor, lines, stop);
    const LineGeometry& geometry = reader.geometry();
    const int64_t count = std::min(geometry.count - usage.firstFree,
                                   geometry.isWide() ? kMostConstantLines : kWindow / geometry.width);
    for (int64_t line = usage.firstFree; line < usage.firstFree + count; ++line) {
      if (!geometry.isWide()) {
        std::ranges::copy(reader.start(line), std::back_inserter(values));
      } else if (isConstant(values)) {
        values.clear();
        reader.append(line, 0, values);
      }
    }
  });
  if (isConstant(values)) return first;
  const Eigen::ArrayXd given =
      Eigen::Map<const Eigen::ArrayXf>(values.data(), std::ssize(values)).cast<double>();
  first.direction.head(given.size()) = (given - given.mean()).matrix().normalized().cast<float>();
  return first;
}

}  // namespace loupe
