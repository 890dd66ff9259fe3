#include "model/answers/compare/judge/evidence.h"

#include "model/answers/compare/judge/onnx_export.h"
#include "model/answers/compare/judge/outliers.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

bool areAlike(const Pair& pair) {
  constexpr double kLeastCosine = 0.8;
  return pair.difference() != nullptr && pair.difference()->cosine().value_or(0) > kLeastCosine;
}

/// Unlike a tensor of a type that is not known here, this is the file's own fault.
bool isDamaged(const PairSide& side) {
  return side.tensor != nullptr && side.tensor->fault && side.tensor->fault->code.severity == Severity::Error;
}

bool hasBlocks(const PairSide& side) {
  return traitsOf(side.tensor->dtype).hasBlocks();
}

/// Empty if the pair can be judged.
std::string obstacleTo(const Pair& pair, const Comparison& comparison) {
  if (pair.status() == PairStatus::Unreadable) {
    // A damaged source says nothing of its conversion.
    const bool isFault =
        isDamaged(pair.converted) || (isDamaged(pair.source) && !comparison.knowsItsSource());
    return isFault ? "" : fmt::format("{} cannot be read", pair.mainSide().label());
  }
  const bool isFamilyUnknown = comparison.crossesFormats() && comparison.family.empty();
  if (isFamilyUnknown && pair.converted.tensor == nullptr)
    return fmt::format("{} has no partner, and the family is not known, so that may be by design",
                       pair.source.label());
  if (std::string folding = foldingOf(pair, comparison); !folding.empty()) return folding;
  if (pair.status() != PairStatus::Changed || pair.mistake()) return {};
  if (pair.isUnsure) return fmt::format("for {}, {}", pair.mainSide().label(), pair.note);
  if (!areAlike(pair) || pair.hasNanOnOneSide() || pair.haveOneDType()) return {};
  for (const TensorInfo* tensor : {pair.source.tensor, pair.converted.tensor})
    if (!roundingErrorOf(*tensor))
      return fmt::format("the usual error of {} is not known", printable(tensor->dtypeName()));
  return {};
}

bool isExplainedByDTypes(const Pair& pair) {
  const bool hasEqualShapes = pair.status() == PairStatus::Changed || pair.status() == PairStatus::OtherDType;
  if (!hasEqualShapes || pair.mistake() || !pair.difference()) return false;
  return pair.difference()->unequal == 0 || !isBeyondDTypes(pair);
}

bool mayBeComputedByConverter(const Pair& pair, const Comparison& comparison) {
  const bool isFamilyUnknown = comparison.crossesFormats() && comparison.family.empty();
  return isFamilyUnknown && pair.kind == Match::Kind::Unpaired && pair.converted.tensor != nullptr &&
         pair.converted.tensor->shape.size() == 1;
}

void countPairing(const Pair& pair, Evidence& evidence) {
  ++evidence.paired;
  if (pair.pairedBy == PairedBy::Values || pair.isUnsure) ++evidence.inferred;
  if (pair.pairedBy == PairedBy::OwnRule) evidence.hasOwnRules = true;
  if (pair.pairedBy != PairedBy::Name || !pair.haveOneDType()) evidence.isConversion = true;
}

void countRounding(const Pair& pair, Evidence& evidence) {
  if (pair.difference()->unequal == 0) return;
  const bool isInBlocks = hasBlocks(pair.source) || hasBlocks(pair.converted);
  if (isInBlocks) evidence.quantisingExcesses.push_back(pair.error() / pair.usualError.value_or(1));
  if (!pair.isQuantised()) return;
  const bool wasTested = pair.survey() != nullptr && pair.survey()->groups > 0;
  (wasTested ? evidence.inOrder : evidence.ofUntestedOrder).push_back(&pair);
}

void countFault(const Pair& pair, Evidence& evidence) {
  evidence.faulty.push_back(&pair);
  const bool hasKnownCause =
      !pair.hasBothSides() || pair.mistake() != nullptr || pair.status() == PairStatus::Unreadable;
  if (hasKnownCause) return;
  if (pair.status() == PairStatus::OtherShape || !areAlike(pair))
    ++evidence.unrelated;
  else if (!isPartlyDamaged(pair) && !pair.hasNanOnOneSide())
    ++evidence.likeFineTuned;
}

}  // namespace

Evidence weighPairs(const Comparison& comparison) {
  Evidence evidence{.isConversion = comparison.knowsItsSource()};
  for (const Pair& pair : comparison.pairs) {
    if (pair.hasBothSides() && !pair.isSetting) countPairing(pair, evidence);
    if (!pair.differs() || pair.isSetting) continue;

    if (std::string obstacle = obstacleTo(pair, comparison); !obstacle.empty()) {
      if (evidence.obstacle.empty()) evidence.obstacle = obstacle;
      evidence.unjudged.emplace(&pair, std::move(obstacle));
    } else if (isExplainedByDTypes(pair)) {
      countRounding(pair, evidence);
    } else if (mayBeComputedByConverter(pair, comparison)) {
      ++evidence.addedVectors;
    } else {
      countFault(pair, evidence);
    }
  }
  return evidence;
}

}  // namespace loupe
