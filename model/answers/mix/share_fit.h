#pragma once

#include "model/answers/mix/products.h"

namespace loupe {

/// The least-squares fit of a target as a weighted sum of parents.
struct ShareFit {
  std::vector<double> shares;
  /// The largest among the shares, if what is left over is noise.
  double standardError = 0;
  /// Sums of squares.
  double leftSquares = 0;
  double targetSquares = 0;
  /// How near the parent that is most like the others comes to a mix of them, relative to the target.
  double parentDistance = 0;
  /// The sums were rounded, so a leftover below this means nothing.
  double resolution = 0;

  /// The relative RMSE that remains.
  double leftover() const;
};

/// If the parents are equal, they get equal shares. The products must be finite.
ShareFit fitShares(const MixProducts& products, Precision precision);

}  // namespace loupe
