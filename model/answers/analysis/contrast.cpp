#include "model/answers/analysis/contrast.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// Enough buckets to judge the spread by.
constexpr int64_t kSamples = 20'000;

double quantile(std::vector<double>& values, double share) {
  const auto nth = values.begin() + static_cast<int64_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

double spreadWithoutSpikes(std::vector<double> distances) {
  const double cap = quantile(distances, 0.995);
  if (cap == 0) return 0;
  double squares = 0;
  for (const double distance : distances) squares += distance < cap ? std::pow(distance / cap, 2) : 1;
  return cap * std::sqrt(squares / static_cast<double>(distances.size()));
}

}  // namespace

bool Contrast::isSpike(double value) const {
  return std::abs(value - centre) > 4 * std::max(usual.high - centre, centre - usual.low);
}

Contrast contrastOf(const Raster& raster) {
  Bucket all;
  std::vector<const Bucket*> finite;
  for (const Bucket& bucket : raster.buckets) {
    if (!bucket.hasFinite()) continue;
    all.low = std::min(all.low, bucket.low);
    all.high = std::max(all.high, bucket.high);
    finite.push_back(&bucket);
  }
  if (finite.empty()) return {};
  Contrast contrast{.extremes = {all.low, all.high}};

  // An odd step does not keep landing in the same columns of a power-of-two width.
  const int64_t step = std::ssize(finite) / kSamples | 1;
  const auto sample = [&](auto valueOf) {
    std::vector<double> values;
    for (int64_t i = 0; i < std::ssize(finite); i += step) values.push_back(valueOf(*finite[i]));
    return values;
  };
  if (!contrast.hasBothSigns()) {
    auto middles = sample([](const Bucket& bucket) { return bucket.low / 2 + bucket.high / 2; });
    contrast.centre = quantile(middles, 0.5);
  }
  const double centre = contrast.centre;
  const double spread = spreadWithoutSpikes(
      sample([&](const Bucket& bucket) { return std::abs(bucket.furthestFrom(centre) - centre); }));
  const double furthest = std::abs(all.furthestFrom(centre) - centre);
  const double reach = spread > 0 ? std::min(3 * spread, furthest) : furthest;
  contrast.usual = contrast.hasBothSigns()
                       ? Interval{-reach, reach}
                       : Interval{std::max(centre - reach, all.low), std::min(centre + reach, all.high)};
  return contrast;
}

}  // namespace loupe
