#pragma once

#include "model/answers/health/adapter_fit.h"

namespace loupe {

/// Roots of mean squares.
struct UpdateSize {
  std::optional<double> update;
  std::optional<double> base;
  /// What must be said of `update`.
  std::string caveat;
  /// Why one of them is missing.
  std::string obstacle;

  std::optional<double> relative() const {
    return update && base > 0.0 ? std::optional(*update / base.value_or(1)) : std::nullopt;
  }
};

/// One for each of the adapter's targets. The fit may be null.
std::vector<UpdateSize> measureUpdates(const Examination& adapter, const AdapterFit* fit, const Work& work);

/// How strongly an adapter changes each block.
struct BlockStrengths {
  /// The root mean square of its targets' measures. Nothing if none has one.
  std::vector<std::optional<double>> ofBlocks;
  /// The block that stands out most from the median block of its part, and by what factor.
  std::optional<std::pair<size_t, double>> strongest;
};

BlockStrengths strengthsOf(const BlockGrid& grid,
                           const std::function<std::optional<double>(int target)>& measureOf);

}  // namespace loupe
