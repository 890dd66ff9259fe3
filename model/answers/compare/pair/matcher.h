#pragma once

#include "model/answers/compare/pair/inventory.h"

namespace loupe {

/// What the headers tell about two tensors that belong together.
Match matchOf(PairSide source, PairSide converted, const Comparison& comparison);

/// Adds pairs to a comparison, each from what the ones before have left.
class Matcher {
public:
  Matcher(Comparison& comparison, const Work& work);

  const Inventory& inventory(size_t side) const { return sides_[side]; }

  /// First by equal names, and then by names that differ only in their wrappers.
  void pairByName();
  /// The patterns are tried on the side `from`.
  void pairByRules(const Family& family, size_t from, PairedBy by);
  void pairByRenamings(const std::function<std::vector<Renaming>(const TensorInfo&)>& renamingsOf,
                       size_t from, PairedBy by);
  /// Leaves out the tensors for which `isExplained` holds.
  void pairByValues(const std::function<bool(const TensorInfo&)>& isExplained);

private:
  /// Whether the rule's target is there and free.
  bool follow(size_t from, const TensorInfo& tensor, const Renaming& renaming, PairedBy by);
  void pairNamesakes(const TensorInfo& ofSource, const TensorInfo& ofConverted);
  /// `first` is on the side `from`.
  Match& add(size_t from, PairSide first, PairSide second, PairedBy by);

  Comparison& comparison_;
  const Work& work_;
  std::array<Inventory, 2> sides_;
};

/// Of the matrices with the most rows, which a token embedding usually is. Empty if there is no matrix.
Shape tallestShape(const Checkpoint& checkpoint);

}  // namespace loupe
