#pragma once

#include <map>

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// What llama-imatrix measured: how strongly a text drives each input column of each weight.
class Importance {
public:
  /// In GGUF or the legacy format. Throws an Error if the file is neither.
  explicit Importance(const std::string& location);

  /// For each column of the pair, and in a stack for each expert in turn. Empty if the file has none.
  std::vector<double> weightsFor(const Match& match) const;

private:
  struct Entry {
    TensorInfo sums;
    /// One for each expert. The legacy format needs none, since a common factor cancels.
    std::optional<TensorInfo> counts;
  };

  void readLegacy(const SourceFilePtr& file);

  std::map<std::string, Entry, std::less<>> entries_;
};

/// sqrt(Σ w (B - A)² / Σ w A²), for weights from `weightsFor`. Nothing if they do not fit the tensors.
std::optional<double> weightedError(const std::array<TensorPtr, 2>& sides, std::span<const double> weights,
                                    const Work& work);

}  // namespace loupe
