#include "model/answers/tracing/opening.h"

#include <algorithm>

#include "model/answers/tracing/fit.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {

Opening Opening::of(const Stock& stock, Lines lines, const std::stop_token& stop) {
  // An embedding may start with padding tokens, whose rows are zeros.
  constexpr int64_t kMostConstantLines = 8;
  Opening opening;
  std::vector<float>& values = opening.values;
  errorIn([&] {
    SheetReader reader(*stock.tensor, lines, stop);
    const Sheet& sheet = reader.sheet();
    const int64_t count =
        std::min(sheet.count - stock.firstFree, sheet.isWide() ? kMostConstantLines : kWindow / sheet.width);
    for (int64_t line = stock.firstFree; line < stock.firstFree + count; ++line) {
      if (!sheet.isWide()) {
        std::ranges::copy(reader.start(line), std::back_inserter(values));
      } else if (isConstant(values)) {
        values.clear();
        reader.append(line, 0, values);
      }
    }
  });
  if (isConstant(values)) return opening;
  const Eigen::ArrayXd given =
      Eigen::Map<const Eigen::ArrayXf>(values.data(), std::ssize(values)).cast<double>();
  opening.direction.head(given.size()) = (given - given.mean()).matrix().normalized().cast<float>();
  return opening;
}

}  // namespace loupe
