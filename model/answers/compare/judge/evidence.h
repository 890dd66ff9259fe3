#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// The pairs of a comparison, by what they say of the whole.
struct Evidence {
  int64_t paired = 0;
  /// How many pairs were found by their values or by a guess at the names, and not by a rule.
  int64_t inferred = 0;
  bool hasOwnRules = false;
  /// Whether a name, a layout or a dtype differs, so that some conversion has taken place.
  bool isConversion = false;

  std::vector<const Pair*> faulty;
  /// How many of the faulty ones changed a little all over, as training does.
  int64_t likeFineTuned = 0;
  /// How many are unlike their partners, for no known reason.
  int64_t unrelated = 0;

  /// Vectors with no source, which the converter of an unknown family may have computed.
  int64_t addedVectors = 0;
  /// For each changed pair that its block types explain: its error over their usual one.
  std::vector<double> quantisingExcesses;
  /// The quantised pairs that are sound as far as can be seen, by whether their order could be tested.
  std::vector<const Pair*> inOrder;
  std::vector<const Pair*> ofUntestedOrder;
  /// Each pair that cannot be judged, and why.
  std::map<const Pair*, std::string> unjudged;
  /// The first of those reasons, or another why no verdict can be given.
  std::string obstacle;
};

/// Needs the pairs measured and their outliers flagged. It points into the comparison.
Evidence weighPairs(const Comparison& comparison);

}  // namespace loupe
