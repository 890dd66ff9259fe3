#include "model/answers/analysis/moments.h"

#include <algorithm>
#include <cmath>

namespace loupe {

void Moments::add(const Wide& value, int64_t times) {
  if (value.isFinite())
    return merge(
        {.finite = times, .zeros = value == 0 ? times : 0, .min = value, .max = value, .sum = value * times});
  (std::isnan(static_cast<double>(value)) ? nan : infinite) += times;
}

void Moments::merge(const Moments& other) {
  nan += other.nan;
  infinite += other.infinite;
  zeros += other.zeros;
  if (other.finite == 0) return;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  const Wide gap = finite > 0 ? other.mean() - mean() : Wide();
  const auto count = static_cast<double>(finite + other.finite);
  const double own = static_cast<double>(finite) / count;
  const double others = static_cast<double>(other.finite) / count;
  const Wide added = gap * gap * (others * static_cast<double>(finite));
  fourths += other.fourths + gap * (gap * (added * (own * own - own * others + others * others) +
                                           other.spread * (6 * own * own) + spread * (6 * others * others)) +
                                    other.cubes * (4 * own) - cubes * (4 * others));
  cubes += other.cubes + gap * (added * (own - others) + other.spread * (3 * own) - spread * (3 * others));
  spread += other.spread + added;
  sum += other.sum;
  finite += other.finite;
}

}  // namespace loupe
