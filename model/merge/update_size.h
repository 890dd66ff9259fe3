#pragma once

#include "model/health/adapter_fit.h"

namespace loupe {

/// Roots of mean squares.
struct UpdateSize {
  std::optional<double> update;
  std::optional<double> base;
  /// Why one of them is missing.
  std::string obstacle;

  std::optional<double> relative() const {
    return update && base > 0.0 ? std::optional(*update / base.value_or(1)) : std::nullopt;
  }
};

/// One for each of the adapter's targets. The fit may be null.
std::vector<UpdateSize> measureUpdates(const Examination& adapter, const AdapterFit* fit, const Work& work);

}  // namespace loupe
