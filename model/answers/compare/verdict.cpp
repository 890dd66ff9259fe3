#include "model/answers/compare/verdict.h"

#include <algorithm>

#include "model/answers/compare/divergence.h"
#include "model/answers/compare/faults.h"
#include "model/answers/compare/onnx_export.h"
#include "model/answers/compare/usual_error.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

using Ruling = Verdict::Kind;

/// Pairs by what they say of the whole.
struct Evidence {
  int64_t paired = 0;

  int64_t inferred = 0;
  bool hasOwnRules = false;

  /// Whether a name, a layout or a dtype differs, so that some conversion has taken place.
  bool isConversion = false;
  std::vector<const Pair*> faulty;
  /// Of those: changed a little all over, as training does; or unlike their partners, for no known reason.
  int64_t nudged = 0;
  int64_t foreign = 0;
  /// Vectors that the converter of an unknown family may have computed.
  int64_t added = 0;
  /// Of each changed pair that its block types explain: its error over their usual one.
  std::vector<double> excesses;
  /// Why a pair cannot be judged, if one cannot.
  std::string obstacle;
};

std::string obstacleTo(const Pair& pair, size_t source) {
  if (pair.status == PairStatus::Unreadable) {
    const auto& fault = pair.sides[1 - source].tensor ? pair.sides[1 - source].tensor->fault : nullptr;
    return fault && fault->code.severity == Severity::Error
               ? ""
               : fmt::format("{} cannot be read", pair.mainSide().label());
  }
  if (pair.status != PairStatus::Changed || !pair.mistake.empty() || pair.mistakenFor) return {};
  if (pair.isUnsure) return fmt::format("for {}, {}", pair.mainSide().label(), pair.hint);
  const bool isAlike = pair.difference && pair.difference->unequalNotFinite == 0 &&
                       pair.difference->cosine().value_or(0) > 0.8;
  for (const PairSide& side : pair.sides) {
    const TensorInfo& tensor = *side.tensor;
    if (isAlike && !roundingErrorOf(tensor) &&
        pair.sides[kA].tensor->dtypeName() != pair.sides[kB].tensor->dtypeName())
      return fmt::format("the usual error of {} is not known", printable(tensor.dtypeName()));
  }
  return {};
}

void weigh(const Pair& pair, const Comparison& comparison, Evidence& evidence) {
  if (pair.hasBothSides()) {
    ++evidence.paired;
    evidence.inferred += pair.pairedBy == PairedBy::Values || pair.isUnsure ? 1 : 0;
    evidence.hasOwnRules = evidence.hasOwnRules || pair.pairedBy == PairedBy::OwnRule;

    evidence.isConversion = evidence.isConversion || pair.pairedBy != PairedBy::Name ||
                            pair.sides[kA].tensor->dtypeName() != pair.sides[kB].tensor->dtypeName();
  }
  if (std::string obstacle = obstacleTo(pair, comparison.source); !obstacle.empty()) {
    if (evidence.obstacle.empty()) evidence.obstacle = std::move(obstacle);
    return;
  }
  const bool isExplainedError =
      (pair.status == PairStatus::Changed || pair.status == PairStatus::OtherDType) && pair.mistake.empty() &&
      pair.difference && (pair.difference->unequal == 0 || !isBeyondDTypes(pair));
  const auto hasBlocks = [](const PairSide& side) { return traitsOf(side.tensor->dtype).hasBlocks(); };
  if (isExplainedError && pair.difference->unequal > 0 && std::ranges::any_of(pair.sides, hasBlocks))
    evidence.excesses.push_back(pair.error() / pair.usualError.value_or(1));
  if (!isDifference(pair.status) || isExplainedError) return;
  if (!pair.sides[comparison.source].tensor && comparison.crossesFormats() && comparison.family.empty() &&
      pair.hint.empty() && pair.mainSide().tensor->shape.size() == 1) {
    ++evidence.added;
    return;
  }
  evidence.faulty.push_back(&pair);
  if (!pair.hasBothSides() || !pair.mistake.empty() || pair.mistakenFor ||
      pair.status == PairStatus::Unreadable)
    return;
  const bool isAlike =
      pair.status != PairStatus::OtherShape && pair.difference && pair.difference->cosine().value_or(0) > 0.8;
  if (!isAlike)
    ++evidence.foreign;
  else if (!isPartlyWrecked(pair) && pair.difference->unequalNotFinite == 0)
    ++evidence.nudged;
}

/// Values cannot tell whether a tensor is in its right place, but a layer's number that strays is a sign.
std::string strayLayerIn(const Comparison& comparison) {
  int64_t keeping = 0;
  std::vector<const Pair*> straying;
  for (const Pair& pair : comparison.pairs) {
    if (!pair.hasBothSides() || pair.mainSide().tensor->shape.size() < 2) continue;
    const auto from = splitAtLayer(pair.sides[kA].tensor->name).layer;
    const auto to = splitAtLayer(pair.sides[kB].tensor->name).layer;
    if (from && to && from != to && pair.pairedBy == PairedBy::Values) straying.push_back(&pair);
    keeping += from && from == to ? 1 : 0;
  }
  if (straying.empty() || keeping < 4 * std::ssize(straying)) return {};
  return fmt::format("{} holds the values of {}, from another layer",
                     straying.front()->sides[comparison.converted()].label(),
                     straying.front()->sides[comparison.source].label());
}

std::string settingsText(const Comparison& comparison) {
  std::vector<std::string> kept;
  if (comparison.sideFiles.comparedSettings) kept.emplace_back("settings");
  if (comparison.sideFiles.comparedTokenizer) kept.emplace_back("tokenizer");
  if (kept.empty()) return comparison.crossesFormats() ? "there were no settings to compare" : "";
  const int64_t notes = std::ssize(comparison.sideFiles.changes);
  return fmt::format("the {} {}{}", listed(kept, 2),
                     comparison.sideFiles.comparedSettings ? "agree" : "agrees",
                     notes > 0 ? fmt::format(", but for {}", plural(notes, "note")) : "");
}

/// Such as "2 pairs were scaled or cut, as x is by scale(2)". That may be the fault itself.
std::string inferredChangesIn(const Comparison& comparison) {
  int64_t count = 0;
  std::string first;
  for (const Pair& pair : comparison.pairs) {
    const PairSide& source = pair.sides[comparison.source];
    const auto step = std::ranges::find_if(source.transforms, [](const Transform& each) {
      return each.kind == Transform::Kind::Scale || each.kind == Transform::Kind::Trim;
    });
    if (pair.pairedBy != PairedBy::Values || step == source.transforms.end()) continue;
    if (count++ == 0) first = fmt::format("{} takes {}", printable(source.tensor->name, 100), step->text());
  }
  return count == 0 ? ""
                    : fmt::format("the conversion scaled or cut {} ({})", plural(count, "tensor"), first);
}

/// Real weights cost a block type up to about 1.3 times what noise does. Empty if the errors are like that.
std::string doubtAbout(std::vector<double> excesses) {
  constexpr double kMostTypicalExcess = 1.6;
  std::ranges::sort(excesses);
  const double median = excesses.size() < 4 ? 0 : excesses[excesses.size() / 2];
  if (median <= kMostTypicalExcess) return {};
  return fmt::format("the errors are {} times the usual, as after a light fine-tune or quantising twice",
                     rounded(median, 2));
}

Verdict soundVerdict(const Comparison& comparison, const Evidence& evidence) {
  if (std::string stray = strayLayerIn(comparison); !stray.empty() && !comparison.family.empty())
    return {Ruling::Faulty, {std::move(stray)}};
  if (!comparison.layoutFaults.empty()) return {Ruling::Faulty, comparison.layoutFaults};
  const std::string settings =
      comparison.isOnnxExport() ? omissionsOfExport(comparison) : settingsText(comparison);
  if (evidence.inferred + evidence.added > 0) {
    return {
        Ruling::Traced,
        {"every weight was found", strayLayerIn(comparison), inferredChangesIn(comparison),
         fmt::format("{} of {} had to be inferred from the values, so whether a loader wants this layout is "
                     "not known",
                     groupDigits(evidence.inferred), plural(evidence.paired, "pair")),
         evidence.added > 0 ? "there is no source for " + plural(evidence.added, "vector") : "", settings}};
  }
  const bool isEqual = std::ranges::all_of(comparison.pairs, [](const Pair& pair) {
    return pair.status == PairStatus::Identical || pair.status == PairStatus::Explained;
  });
  if (isEqual && !evidence.hasOwnRules && comparison.family.empty() && comparison.omissions.empty())
    return {Ruling::Identical, {"every value is the same", comparison.counts(), settings}};
  const bool leavesAPart = std::ranges::any_of(
      comparison.pairs, [](const Pair& pair) { return pair.hint.starts_with("your rules give no partner"); });
  const std::string rules = evidence.hasOwnRules ? ", by your rules"
                            : comparison.family.empty()
                                ? ""
                                : fmt::format(", by the rules for {}", printable(comparison.family, 50));
  return {Ruling::Faithful,
          {evidence.isConversion ? "the conversion kept the model" : "the values agree within the tolerance",
           comparison.counts() + rules, leavesAPart ? "those leave a part of a tensor without a partner" : "",
           settings}};
}

/// A fine-tune moves many tensors a little, and another model has little in common.
bool isAnotherModel(const Evidence& evidence) {
  constexpr int64_t kFewestTrained = 3;
  const auto isOfTokens = [](const Pair* pair) {
    const std::string& name = pair->mainSide().tensor->name;
    return pair->hasBothSides() && pair->mistake.empty() && !pair->mistakenFor &&
           (isTokenEmbedding(name) || isOutputHead(name));
  };
  // A common recipe adds tokens, and trains only the embedding and the output.
  if (evidence.faulty.size() > 1 && std::ranges::all_of(evidence.faulty, isOfTokens)) return true;
  return evidence.paired == 0 || 2 * evidence.foreign > evidence.paired ||
         evidence.nudged >= std::min(kFewestTrained, evidence.paired);
}

/// Why no verdict can be given, whatever the pairs say. Empty if one can.
std::string hindranceTo(const Comparison& comparison) {
  const auto anyPair = [&](const auto& holds) { return std::ranges::any_of(comparison.pairs, holds); };
  if (comparison.pairs.empty()) return "there are no tensors";
  if (comparison.options.headersOnly) return "only the headers were compared";
  if (anyPair(&Pair::pending)) return "not every pair has been measured";
  if (comparison.reachedLimit) return "pairing by values reached its limit";
  if (!anyPair([](const Pair& pair) { return isDifference(pair.status); })) return {};
  if (!comparison.options.appliesTransforms &&
      (comparison.crossesFormats() || !comparison.family.empty() || comparison.isOnnxExport()))
    return "the transforms are switched off";
  if (std::string folding = foldingIn(comparison); !folding.empty()) return folding;
  const auto hasRawBits = [](const PairSide& side) { return side.tensor && side.tensor->isRawBits(); };
  if (anyPair([&](const Pair& pair) { return std::ranges::any_of(pair.sides, hasRawBits); }))
    return "the type that NumPy lost has not been chosen";
  if (!comparison.options.infers && comparison.crossesFormats() && comparison.family.empty() &&
      anyPair([](const Pair& pair) {
        return pair.status == PairStatus::OnlyA || pair.status == PairStatus::OnlyB;
      }))
    return "the family is not known, and pairing by values is switched off";
  // Codes can only be told from codes of their own kind.
  const auto setsCodesAgainstWeights = [](const Pair& pair) {
    return pair.hasBothSides()
               ? pair.sides[kA].tensor->caveat != pair.sides[kB].tensor->caveat && isDifference(pair.status)
               : isDifference(pair.status) && !pair.caveat().empty();
  };
  return anyPair(setsCodesAgainstWeights) ? "packed weights were compared as their stored codes" : "";
}

Verdict verdictOnFaults(const Comparison& comparison, const Evidence& evidence, const std::string& changes) {
  const auto allFaulty = [&](const auto& holds) { return std::ranges::all_of(evidence.faulty, holds); };
  const bool isDamaged = allFaulty([](const Pair* pair) { return pair->status == PairStatus::Unreadable; });
  const bool mayBeRequantised =
      evidence.isConversion && evidence.nudged == std::ssize(evidence.faulty) &&
      allFaulty([&](const Pair* pair) {
        return traitsOf(pair->sides[comparison.converted()].tensor->dtype).hasBlocks();
      });
  if (!isDamaged && (!evidence.isConversion || isAnotherModel(evidence)))
    return {Ruling::Different,
            {comparison.counts(),
             mayBeRequantised ? "it may be a fine-tune, or have been quantised twice" : "", changes}};
  Verdict verdict{Ruling::Faulty, describeFaults(comparison, evidence.faulty)};
  if (comparison.crossesFormats() && comparison.family.empty() &&
      allFaulty([&](const Pair* pair) { return !pair->sides[comparison.converted()].tensor; }))
    verdict.reasons.emplace_back("the family is not known, so that may be by design");
  verdict.reasons.push_back(changes);
  return verdict;
}

Verdict verdictOnAll(const Comparison& comparison) {
  std::vector<std::string> summaries;
  for (const Change& change : comparison.sideFiles.changes)
    if (change.finding.code.severity != Severity::Note) summaries.push_back(change.summary);
  const std::string changes = listed(summaries, 3);
  if (const std::string hindrance = hindranceTo(comparison); !hindrance.empty())
    return {Ruling::NotJudged, {hindrance, comparison.counts(), changes}};

  if (auto verdict = verdictOnDumps(comparison)) return *std::move(verdict);
  Evidence evidence{.isConversion = comparison.crossesFormats() || comparison.isOnnxExport()};
  for (const Pair& pair : comparison.pairs) weigh(pair, comparison, evidence);
  if (!evidence.faulty.empty()) return verdictOnFaults(comparison, evidence, changes);
  // With the same block types on both sides, neither was made from the other.
  if (!evidence.isConversion && !evidence.excesses.empty())
    return {Ruling::Different, {comparison.counts(), "they may be two quantisations of one model", changes}};
  if (evidence.obstacle.empty()) evidence.obstacle = doubtAbout(evidence.excesses);
  if (!changes.empty()) {
    const std::string_view weights = !evidence.obstacle.empty() ? ""
                                     : evidence.isConversion    ? "the weights were kept, but "
                                                                : "the weights are the same, but ";
    return {evidence.isConversion ? Ruling::Faulty : Ruling::Different,
            {fmt::format("{}{}", weights, changes)}};
  }
  for (const std::vector<Finding>& faults : comparison.sideFiles.faults)
    if (evidence.obstacle.empty() && !faults.empty()) evidence.obstacle = faults.front().message;
  if (!evidence.obstacle.empty()) return {Ruling::NotJudged, {evidence.obstacle, comparison.counts()}};
  return soundVerdict(comparison, evidence);
}

}  // namespace

std::string_view Verdict::name() const {
  constexpr auto kNames =
      std::to_array<std::string_view>({"identical", "faithful", "traced", "different", "faulty", ""});
  return kNames[static_cast<size_t>(kind)];
}

std::string Verdict::title() const {
  constexpr auto kTitles = std::to_array<std::string_view>(
      {"Identical", "Faithful", "Traced", "Different", "Faulty", "Not judged"});
  return fmt::format("{}: {}", kTitles[static_cast<size_t>(kind)], reasons.front());
}

std::string Verdict::details() const {
  return joined({reasons.begin() + 1, reasons.end()}, "; ");
}

std::string Verdict::headline() const {
  return reasons.size() > 1 ? fmt::format("{}; {}", title(), details()) : title();
}

Verdict verdictOf(const Comparison& comparison) {
  Verdict verdict = verdictOnAll(comparison);
  for (const std::string& omission : comparison.omissions)
    verdict.reasons.push_back(omission + ", so that was not compared");
  std::erase(verdict.reasons, "");
  if (comparison.isPartial) verdict.reasons.emplace_back("only the pairs that match were judged");
  return verdict;
}

}  // namespace loupe
