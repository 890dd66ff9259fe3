#include "model/answers/compare/judge/further_change.h"

#include <algorithm>

#include "model/answers/compare/judge/losses.h"
#include "model/answers/compare/judge/outliers.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

/// Fewer tensors than this are taken for damage.
constexpr int64_t kFewestChanged = 3;

bool hasNoKnownCause(const Pair* pair) {
  return pair->survey() != nullptr && pair->mistake() == nullptr && !pair->hasNanOnOneSide();
}

bool hasLostItsOrder(const Pair* pair) {
  return isOutOfOrder(*pair);
}

/// Zeros keep any order, but no quantiser makes them.
bool isCoarserRounding(const Pair* pair) {
  const bool hasZeros = isPartlyDamaged(*pair) && pair->survey()->damage.isZeros();
  return pair->isQuantised() && !isOutOfOrder(*pair) && !hasZeros;
}

bool hasUsualError(const Pair* pair) {
  return faultOf(*pair).kind == Fault::Kind::OutOfOrder;
}

/// Whether that many are more than a tenth of the quantised pairs.
bool isFairShare(int64_t count, const Evidence& evidence) {
  return 10 * count >
         std::ssize(evidence.faulty) + std::ssize(evidence.inOrder) + std::ssize(evidence.ofUntestedOrder);
}

/// Another method of quantising would have reordered every layer's weights.
bool areOtherLayersRounded(const Evidence& evidence) {
  const auto isInALayer = [](const Pair* pair) {
    return splitAtLayer(pair->source.tensor->name).layer.has_value();
  };
  return isFairShare(std::ranges::count_if(evidence.inOrder, isInALayer), evidence);
}

}  // namespace

std::optional<Verdict> verdictOnFurtherChange(const Comparison& comparison, const Evidence& evidence) {
  using enum Verdict::Kind;
  const std::vector<const Pair*>& faulty = evidence.faulty;
  const auto allFaulty = [&](const auto& holds) { return std::ranges::all_of(faulty, holds); };
  if (!evidence.isConversion || std::ssize(faulty) < kFewestChanged || evidence.unrelated > 0 ||
      !allFaulty(hasNoKnownCause))
    return std::nullopt;

  const bool differThroughout = evidence.likeFineTuned >= kFewestChanged;
  if (allFaulty(isCoarserRounding) && (differThroughout || isFairShare(std::ssize(faulty), evidence)))
    return Verdict{NotJudged,
                   Verdict::Ground::Values,
                   {"the errors are larger than one rounding gives, as after quantising twice",
                    "it may also be a fine-tune that is too coarse to tell", comparison.counts()}};
  if (!differThroughout || !allFaulty(hasLostItsOrder)) return std::nullopt;

  if (areOtherLayersRounded(evidence))
    return Verdict{Different,
                   Verdict::Ground::Values,
                   {"it was rounded from a near relative of its source, not from the source itself",
                    fmt::format("the changes are in {}, as after merging an adapter or removing a direction",
                                placesOf(comparison, faulty)),
                    comparison.counts()}};
  if (allFaulty(hasUsualError))
    return Verdict{NotJudged,
                   Verdict::Ground::Values,
                   {"the errors are usual, but the weights are no plain rounding of their source",
                    "it is a copy of a near relative, or was quantised by a method such as GPTQ",
                    unseenChangeText(faulty), comparison.counts()}};
  if (!allFaulty(&Pair::isQuantised)) return std::nullopt;
  return Verdict{Different,
                 Verdict::Ground::Values,
                 {comparison.counts(), "it may be a fine-tune, or have been quantised twice"}};
}

}  // namespace loupe
