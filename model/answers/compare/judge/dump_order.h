#pragma once

#include "model/answers/compare/results/comparison.h"
#include "model/meaning/names/running_order.h"

namespace loupe {

/// Until some pair has differed, there is nothing to tell a program's own noise by.
inline constexpr double kFirstHarmlessError = 1e-4;

/// The order in which the pairs of two dumps of activations ran, as far as the files and the names tell.
class DumpOrder {
public:
  /// `measured` has the numbers of the pairs to order, in rising order. The comparison must outlive this.
  DumpOrder(const Comparison& comparison, std::vector<int> measured);

  Divergence::Order basis() const { return basis_; }
  std::vector<int> pairs() const;
  bool isStrayDropout(int pair) const { return roles_.isStrayDropout(moduleOf(pair)); }
  /// Empty if that is not known.
  std::string layerOf(int pair) const { return roles_.layerOf(moduleOf(pair)); }
  /// For two pairs of a layer, which are in the order of `pairs`.
  bool isKnownToPrecede(int pair, int later) const;

private:
  /// A module is a position in `measured_`.
  int moduleOf(int pair) const;
  const TensorInfo* tensorOf(int module, size_t side) const;
  std::vector<std::string_view> namesOfPairs() const;
  bool tryOrderOf(size_t side);
  bool tryFileTimes(size_t side);
  /// A copy or an archive writes the files in the order of their names, or gives them all one time.
  bool mayBeTimesOfCopy(const std::vector<int64_t>& times, size_t side) const;

  const Comparison& comparison_;
  std::vector<int> measured_;
  RunningOrder roles_;
  std::vector<int> order_;
  Divergence::Order basis_ = Divergence::Order::Names;
  /// For each module. Empty unless the order is theirs.
  std::vector<int64_t> times_;
};

}  // namespace loupe
