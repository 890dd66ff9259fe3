#include "model/analysis/moments.h"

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
  spread += other.spread + gap * gap * (static_cast<double>(other.finite) / (finite + other.finite) * finite);
  sum += other.sum;
  finite += other.finite;
}

}  // namespace loupe
