#include "model/analysis/moments.h"

#include <algorithm>
#include <cmath>

namespace loupe {

void Moments::add(long double value, int64_t times) {
  if (std::isnan(value)) {
    nan += times;
  } else if (std::isinf(value)) {
    infinite += times;
  } else {
    merge({.finite = times, .zeros = value == 0 ? times : 0, .min = value, .max = value, .mean = value});
  }
}

void Moments::merge(const Moments& other) {
  nan += other.nan;
  infinite += other.infinite;
  zeros += other.zeros;
  if (other.finite == 0) return;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  const long double share = static_cast<long double>(other.finite) / (finite + other.finite);
  const long double gap = other.mean - mean;
  spread += other.spread + gap * gap * share * finite;
  mean += gap * share;
  finite += other.finite;
}

}  // namespace loupe
