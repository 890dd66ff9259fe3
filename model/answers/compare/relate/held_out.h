#pragma once

#include "model/answers/compare/relate/matrices.h"

namespace loupe {

/// How well a few directions, fitted to a part of a change, predict the rest of it.
struct HeldOutFit {
  /// Of the sum of squares that the change had before it was rounded.
  double share = 0;
  /// How many directions each add to that.
  int64_t directions = 0;
};

/// For a change that is near the `rounding`, where singular values cannot tell a weak adapter from a light
/// fine-tune. The sample's values must have a size of about 1.
HeldOutFit predictHeldOutValues(const Sample& evened, double rounding, bool isQuantised);

}  // namespace loupe
