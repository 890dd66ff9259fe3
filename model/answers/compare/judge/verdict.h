#pragma once

#include "model/answers/compare/judge/account.h"
#include "model/answers/compare/judge/faults.h"

namespace loupe {

/// The answer to "did the conversion keep the model?". docs/compare.md defines each kind.
struct Verdict {
  enum class Kind : uint8_t { Identical, Faithful, Traced, Different, Faulty, NotJudged };
  /// What decided the kind.
  enum class Ground : uint8_t {
    Values,         ///< how far the values of the pairs differ
    FaultyPairs,    ///< those in `faults`
    WrongNames,     ///< the values are all there, but under names that a loader will misread
    Settings,       ///< the grave changes among the settings and the tokenizer
    Outputs,        ///< what the two gave when they were run
    Divergence,     ///< the errors of two dumps of activations, in the order in which they ran
    Relation,       ///< how B was made from A, or that it was not
    NotComparable,  ///< the options or the files allow no verdict
  };

  Kind kind = Kind::NotJudged;
  Ground ground = Ground::NotComparable;
  /// For people to read. The first says what matters most.
  std::vector<std::string> reasons;
  /// Whether one of the reasons gives `Comparison::counts`, which then need not be shown again.
  bool statesCounts = false;
  std::vector<Fault> faults;
  /// One for each of those.
  std::vector<Finding> findings;
  Account account;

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
