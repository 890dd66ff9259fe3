#include "model/answers/series/step_sums.h"

#include <algorithm>
#include <cmath>

#include "model/base/tensor/wide.h"
#include "model/base/work/reduction.h"
#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

struct StepSums {
  int64_t finite = 0;
  int64_t nan = 0;
  int64_t inf = 0;
  double largest = 0;
  Wide squares = 0;
  /// These two cover the positions that are finite at both steps.
  Wide gapSquares = 0;
  Wide squaresBefore = 0;

  void merge(const StepSums& other) {
    finite += other.finite;
    nan += other.nan;
    inf += other.inf;
    largest = std::max(largest, other.largest);
    squares += other.squares;
    gapSquares += other.gapSquares;
    squaresBefore += other.squaresBefore;
  }
};

struct SumsOfSteps {
  std::vector<StepSums> steps;

  void merge(const SumsOfSteps& other) {
    steps.resize(other.steps.size());
    for (size_t step = 0; step < steps.size(); ++step) steps[step].merge(other.steps[step]);
  }
};

/// The squares of floats fit in a double, and those of doubles need `Wide`.
template <class Sum, class Real>
StepSums sumOneByOne(std::span<const Real> before, std::span<const Real> now) {
  StepSums sums;
  Sum squares = 0;
  Sum gapSquares = 0;
  Sum squaresBefore = 0;
  for (size_t i = 0; i < now.size(); ++i) {
    ++(std::isfinite(now[i]) ? sums.finite : std::isnan(now[i]) ? sums.nan : sums.inf);
    if (!std::isfinite(now[i])) continue;
    const Sum value = now[i];
    sums.largest = std::max<double>(sums.largest, std::abs(now[i]));
    squares += value * value;
    if (!std::isfinite(before[i])) continue;
    const Sum earlier = before[i];
    gapSquares += (value - earlier) * (value - earlier);
    squaresBefore += earlier * earlier;
  }
  sums.squares = squares;
  sums.gapSquares = gapSquares;
  sums.squaresBefore = squaresBefore;
  return sums;
}

StepSums sumStep(std::span<const float> before, std::span<const float> now, const Wide& squaresBefore) {
  const TileSums sums = sumTile(before, now);
  if (!std::isfinite(sums.gapSquares)) return sumOneByOne<double>(before, now);
  return {std::ssize(now), 0, 0, sums.largest, sums.squares, sums.gapSquares, squaresBefore};
}

StepSums sumStep(std::span<const double> before, std::span<const double> now, const Wide& /*squaresBefore*/) {
  return sumOneByOne<Wide>(before, now);
}

template <class Real>
SumsOfSteps sumSteps(std::span<const TensorPtr> steps, const Work& work) {
  constexpr int64_t kTileValues = 1 << 13;
  const auto makeReaders = [&] {
    std::vector<TileReader<Real>> readers;
    readers.reserve(steps.size());
    for (const TensorPtr& step : steps) readers.emplace_back(*step, work.stop);
    return readers;
  };
  const auto measure = [](std::vector<TileReader<Real>>& readers, const Region& tile) {
    SumsOfSteps sums;
    sums.steps.reserve(readers.size());
    std::span<const Real> before;
    for (TileReader<Real>& reader : readers) {
      const std::span<const Real> now = reader.read(tile);
      sums.steps.push_back(before.empty() ? sumStep(now, now, 0)
                                          : sumStep(before, now, sums.steps.back().squares));
      before = now;
    }
    return sums;
  };
  return reduceTiles<SumsOfSteps>(steps.front()->tiling(kTileValues), work, makeReaders, measure);
}

}  // namespace

std::vector<StepValues> measureSteps(std::span<const TensorPtr> steps, const Work& work) {
  SumsOfSteps sums;
  const bool fitFloat =
      std::ranges::all_of(steps, [](const TensorPtr& step) { return step->layout().fitsFloat; });
  if (steps.front()->count() > 0)
    sums = fitFloat ? sumSteps<float>(steps, work) : sumSteps<double>(steps, work);
  sums.steps.resize(steps.size());
  std::vector<StepValues> values;
  for (const StepSums& step : sums.steps) {
    const double rms = step.finite > 0 ? static_cast<double>(sqrt(step.squares / step.finite)) : 0;
    const double change =
        step.gapSquares > 0 ? static_cast<double>(sqrt(step.gapSquares / step.squaresBefore)) : 0;
    const bool hasChange = !values.empty() && step.finite > 0 && values.back().finite > 0;
    values.push_back({rms, step.largest, step.nan, step.inf, hasChange ? std::optional(change) : std::nullopt,
                      step.finite});
  }
  return values;
}

}  // namespace loupe
