#pragma once

#include "model/answers/analysis/raster.h"
#include "model/answers/analysis/statistics.h"

namespace loupe {

/// What a colour scale needs to know of a picture's finite values.
struct Contrast {
  Interval extremes;
  /// Zero for values of both signs, else their median.
  double centre = 0;
  /// About three standard deviations to each side of the centre, whatever a few spikes may be.
  Interval usual;

  bool hasBothSigns() const { return extremes.low < 0 && extremes.high > 0; }
  /// Whether a value is so far outside the usual that it deserves pointing at.
  bool isSpike(double value) const;
};

Contrast contrastOf(const Raster& raster);

}  // namespace loupe
