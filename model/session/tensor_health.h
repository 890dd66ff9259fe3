#pragma once

#include <optional>

#include "model/analysis/statistics.h"
#include "model/tensor/finding.h"

namespace loupe {

/// What the checks have learnt of one tensor so far.
struct TensorHealth {
  /// Of its worst finding. Notes do not count.
  std::optional<Severity> severity;
  bool isScanned = false;
  /// A scan gives none if the data is damaged.
  std::optional<Statistics> statistics;
};

inline std::optional<Severity> worseOf(std::optional<Severity> a, std::optional<Severity> b) {
  return a && (!b || a < b) ? a : b;
}

}  // namespace loupe
