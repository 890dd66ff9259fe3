#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// The answer to "did the conversion keep the model?". docs/compare.md defines each kind.
struct Verdict {
  enum class Kind : uint8_t { Identical, Faithful, Traced, Different, Faulty, NotJudged };

  Kind kind = Kind::NotJudged;
  /// The first says what matters most.
  std::vector<std::string> reasons;

  bool isSound() const { return kind <= Kind::Traced; }
  /// As JSON spells it. Empty for NotJudged.
  std::string_view name() const;
  /// "Faulty: Q and K were not permuted, in all 30 layers"
  std::string title() const;
  /// The reasons after the first.
  std::string details() const;
  /// Both, in a line.
  std::string headline() const;
};

/// Needs the pairs measured and their outliers flagged, unless only the headers are compared.
Verdict verdictOf(const Comparison& comparison);

}  // namespace loupe
