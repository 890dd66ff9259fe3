#pragma once

#include <cstdint>
#include <span>

#include "model/analysis/moments.h"

namespace loupe {

/// Sums in doubles, so the squares of the values must neither overflow nor vanish.
Moments momentsOf(std::span<const float> values);
Moments momentsOf(std::span<const double> values);

/// Equal bins, as arithmetic sees them. Rounding can put a value that is near an edge on its wrong side.
struct BinRuler {
  double start = 0;
  double binsPerUnit = 0;
  int bins = 0;
  /// In bins: how near an edge is too near to tell.
  double doubt = 0;

  static constexpr int32_t kUnsure = 0;
  static constexpr int32_t kBelow = 1;
  static constexpr int32_t kFirstBin = 2;  ///< the slot after the last bin is for values above it
  int32_t slots() const { return kFirstBin + bins + 1; }
};

/// Writes a slot for each value. A NaN is unsure.
void findSlots(std::span<const float> values, const BinRuler& ruler, int32_t* slots);
void findSlots(std::span<const double> values, const BinRuler& ruler, int32_t* slots);

}  // namespace loupe
