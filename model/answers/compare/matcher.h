#pragma once

#include "model/answers/compare/inventory.h"

namespace loupe {

/// Settles what the headers can about a pair with both sides.
void judgeHeaders(Pair& pair, const CompareOptions& options);

/// Adds pairs to a comparison, each from what the ones before have left.
class Matcher {
public:
  Matcher(Comparison& comparison, const Work& work);

  const Inventory& inventory(size_t side) const { return sides_[side]; }

  /// Unless `exactly`, wrappers may differ.
  void pairByName(bool exactly);
  /// The patterns are tried on the side `from`.
  void pairByRules(const Family& family, size_t from, PairedBy by);
  void pairByRenamings(const std::function<std::vector<Renaming>(const TensorInfo&)>& renamingsOf,
                       size_t from, PairedBy by);
  /// Leaves out the tensors for which `isExplained` holds.
  void pairByValues(const std::function<bool(const TensorInfo&)>& isExplained);

private:
  /// Whether the rule's target is there and free.
  bool follow(size_t from, const TensorInfo& tensor, const Renaming& renaming, PairedBy by);
  Pair& add(size_t from, PairSide source, PairSide target, PairedBy by);

  Comparison& comparison_;
  const Work& work_;
  std::array<Inventory, 2> sides_;
};

/// Of the matrices with the most rows, which a token embedding usually is. Empty if there is no matrix.
Shape tallestShape(const Checkpoint& checkpoint);

}  // namespace loupe
