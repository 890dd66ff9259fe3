#include "model/answers/compare/judge/verdict.h"

#include <algorithm>

#include "model/answers/compare/judge/divergence.h"
#include "model/answers/compare/judge/evidence.h"
#include "model/answers/compare/judge/faults.h"
#include "model/answers/compare/judge/further_change.h"
#include "model/answers/compare/judge/losses.h"
#include "model/answers/compare/judge/onnx_export.h"
#include "model/answers/compare/judge/outliers.h"
#include "model/answers/compare/judge/relation_text.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

using Ruling = Verdict::Kind;
using Ground = Verdict::Ground;

/// One of its reasons must give the counts of the pairs.
Verdict withCounts(Verdict verdict) {
  verdict.statesCounts = true;
  return verdict;
}

/// Values cannot tell whether a tensor is in its right place, but a layer's number that strays is a sign.
std::string strayLayerIn(const Comparison& comparison) {
  int64_t keeping = 0;
  std::vector<const Pair*> straying;
  for (const Pair& pair : comparison.pairs) {
    if (!pair.hasBothSides() || pair.mainSide().tensor->shape.size() < 2) continue;
    const auto from = splitAtLayer(pair.source.tensor->name).layer;
    const auto to = splitAtLayer(pair.converted.tensor->name).layer;
    if (from && to && from != to && pair.pairedBy == PairedBy::Values) straying.push_back(&pair);
    keeping += from && from == to ? 1 : 0;
  }
  if (straying.empty() || keeping < 4 * std::ssize(straying)) return {};
  return fmt::format("{} holds the values of {}, from another layer", straying.front()->converted.label(),
                     straying.front()->source.label());
}

std::string settingsText(const Comparison& comparison, const Account& account) {
  std::vector<std::string> kept;
  if (comparison.sideFiles.comparedSettings && account.of(AccountPart::Settings).unchecked == 0)
    kept.emplace_back("settings");
  if (comparison.sideFiles.comparedTokenizer && account.of(AccountPart::Prompt).unchecked == 0)
    kept.emplace_back("tokenizer");
  if (kept.empty()) return {};
  const std::string_view verb = kept.front() == "settings" ? "agree" : "agrees";
  std::string text = fmt::format("the {} {}", listed(kept, 2), verb);
  if (const int64_t notes = std::ssize(comparison.sideFiles.changes); notes > 0)
    text += ", but for " + plural(notes, "note");
  return text;
}

/// An inferred factor or cut makes a pair equal, but may be the very fault that the user is after.
std::string inferredChangesIn(const Comparison& comparison) {
  int64_t count = 0;
  std::string first;
  for (const Pair& pair : comparison.pairs) {
    const PairSide& source = pair.source;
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

Verdict tracedVerdict(const Comparison& comparison, const Evidence& evidence, const Account& account,
                      const std::string& settings) {
  const std::string inferred = fmt::format(
      "{} of {} had to be inferred from the values, so whether a loader wants this layout is not known",
      groupDigits(evidence.inferred), plural(evidence.paired, "pair"));
  const std::string added =
      evidence.addedVectors > 0 ? "there is no source for " + plural(evidence.addedVectors, "vector") : "";
  return {Ruling::Traced,
          Ground::Values,
          {"every weight was found", strayLayerIn(comparison), inferredChangesIn(comparison), inferred, added,
           settings, account.uncheckedText(), lossText(comparison), limitsOfTestText(evidence)}};
}

Verdict faithfulVerdict(const Comparison& comparison, const Evidence& evidence, const std::string& settings) {
  std::string counts = comparison.counts();
  if (evidence.hasOwnRules)
    counts += ", by your rules";
  else if (!comparison.family.empty())
    counts += ", by the rules for " + printable(comparison.family, 50);
  const bool leavesAPart =
      std::ranges::count(comparison.pairs, Match::Kind::LeftByOwnRules, &Match::kind) > 0;
  return withCounts({Ruling::Faithful,
                     Ground::Values,
                     {evidence.isConversion ? "the conversion kept the model, " + lossText(comparison)
                                            : "the values agree within the tolerance",
                      counts, leavesAPart ? "those leave a part of a tensor without a partner" : "", settings,
                      importanceText(comparison), limitsOfTestText(evidence)}});
}

/// For a comparison in which no pair and no setting is at fault.
Verdict soundVerdict(const Comparison& comparison, const Evidence& evidence, const Account& account) {
  if (std::string stray = strayLayerIn(comparison); !stray.empty() && !comparison.family.empty())
    return {Ruling::Faulty, Ground::WrongNames, {std::move(stray)}};
  if (!comparison.layoutFaults.empty()) return {Ruling::Faulty, Ground::WrongNames, comparison.layoutFaults};

  const std::string settings =
      comparison.isOnnxExport() ? omissionsOfExport(comparison) : settingsText(comparison, account);
  if (evidence.inferred + evidence.addedVectors > 0)
    return tracedVerdict(comparison, evidence, account, settings);
  if (!account.unchecked.empty())
    return withCounts(
        {Ruling::Traced,
         Ground::Values,
         {fmt::format("the weights {}, but {}", evidence.isConversion ? "were kept" : "are the same",
                      account.uncheckedText()),
          comparison.counts(), settings, evidence.isConversion ? lossText(comparison) : "",
          importanceText(comparison), limitsOfTestText(evidence)}});
  const bool isEqual = std::ranges::all_of(comparison.pairs, [](const Pair& pair) {
    return pair.status() == PairStatus::Identical || pair.status() == PairStatus::Explained;
  });
  const bool neededRules = evidence.hasOwnRules || !comparison.family.empty();
  if (isEqual && !neededRules && comparison.omissions.empty())
    return withCounts(
        {Ruling::Identical, Ground::Values, {"every value is the same", comparison.counts(), settings}});
  return faithfulVerdict(comparison, evidence, settings);
}

/// A fine-tune moves many tensors a little, and another model has little in common.
bool isAnotherModel(const Evidence& evidence) {
  constexpr int64_t kFewestTrained = 3;
  const auto isOfTokens = [](const Pair* pair) {
    if (!pair->hasBothSides() || pair->mistake()) return false;
    if (isPartlyDamaged(*pair) && pair->survey()->damage.isZeros()) return false;
    const std::string& name = pair->source.tensor->name;
    return isTokenEmbedding(name) || isOutputHead(name);
  };
  // A common recipe adds tokens, and trains only the embedding and the output.
  if (evidence.faulty.size() > 1 && std::ranges::all_of(evidence.faulty, isOfTokens)) return true;
  if (evidence.paired == 0 || 2 * evidence.unrelated > evidence.paired) return true;
  return evidence.likeFineTuned >= std::min(kFewestTrained, evidence.paired);
}

bool hasRawBits(const Pair& pair) {
  return std::ranges::any_of(pair.sides(),
                             [](const PairSide& side) { return side.tensor && side.tensor->isRawBits(); });
}

bool lacksItsPartner(const Pair& pair) {
  return !pair.hasBothSides() && pair.status() != PairStatus::Unreadable && pair.differs();
}

/// Codes can only be told from codes of their own kind.
bool setsCodesAgainstWeights(const Pair& pair) {
  if (!pair.differs()) return false;
  if (!pair.hasBothSides()) return !pair.mainSide().tensor->caveat.empty();
  return pair.source.tensor->caveat != pair.converted.tensor->caveat;
}

/// Why no verdict can be given, whatever the pairs say. Empty if one can.
std::string hindranceTo(const Comparison& comparison) {
  const auto anyPair = [&](const auto& holds) { return std::ranges::any_of(comparison.pairs, holds); };
  if (comparison.pairs.empty()) return "there are no tensors";
  if (comparison.options.headersOnly) return "only the headers were compared";
  if (anyPair(&Pair::isPending)) return "not every pair has been measured";
  if (comparison.reachedLimit) return "pairing by values reached its limit";
  if (!anyPair(&Pair::differs)) return {};

  const bool mayNeedTransforms = comparison.knowsItsSource() || !comparison.family.empty();
  if (mayNeedTransforms && !comparison.options.appliesTransforms) return "the transforms are switched off";
  if (std::string folding = foldingIn(comparison); !folding.empty()) return folding;
  if (anyPair(hasRawBits)) return "the type that NumPy lost has not been chosen";
  const bool isFamilyUnknown = comparison.crossesFormats() && comparison.family.empty();
  if (isFamilyUnknown && !comparison.options.infers && anyPair(lacksItsPartner))
    return "the family is not known, and pairing by values is switched off";
  return anyPair(setsCodesAgainstWeights) ? "packed weights were compared as their stored codes" : "";
}

Verdict verdictOnFaults(const Comparison& comparison, const Evidence& evidence, const std::string& changes) {
  const auto allFaulty = [&](const auto& holds) { return std::ranges::all_of(evidence.faulty, holds); };
  const bool isDamaged = allFaulty([](const Pair* pair) { return pair->status() == PairStatus::Unreadable; });
  if (std::optional<Verdict> verdict = verdictOnFurtherChange(comparison, evidence)) {
    verdict->reasons.push_back(changes);
    return withCounts(*std::move(verdict));
  }
  if (!isDamaged && (!evidence.isConversion || isAnotherModel(evidence)))
    return withCounts({Ruling::Different, Ground::Values, {comparison.counts(), changes}});

  Verdict verdict{Ruling::Faulty, Ground::FaultyPairs, describeFaults(comparison, evidence.faulty)};
  verdict.faults.reserve(evidence.faulty.size());
  verdict.findings.reserve(evidence.faulty.size());
  for (const Pair* pair : evidence.faulty) {
    verdict.faults.push_back(faultOf(*pair));
    verdict.findings.push_back(findingOf(*pair));
  }
  verdict.reasons.push_back(changes);
  return verdict;
}

/// For a comparison in which no pair is at fault, but a setting or the tokenizer is.
Verdict verdictOnChanges(const Evidence& evidence, const std::string& changes) {
  const Ruling ruling = evidence.isConversion ? Ruling::Faulty : Ruling::Different;
  if (!evidence.obstacle.empty()) return {ruling, Ground::Settings, {changes}};
  return {
      ruling,
      Ground::Settings,
      {fmt::format("the weights {}, but {}", evidence.isConversion ? "were kept" : "are the same", changes)}};
}

Verdict verdictOnAll(const Comparison& comparison, Evidence evidence, const Account& account) {
  std::vector<std::string> summaries;
  for (const Change& change : comparison.sideFiles.changes)
    if (change.isGrave()) summaries.push_back(change.summary);
  const std::string changes = listed(summaries, 3);
  if (const std::string hindrance = hindranceTo(comparison); !hindrance.empty())
    return withCounts({Ruling::NotJudged, Ground::NotComparable, {hindrance, comparison.counts(), changes}});
  if (auto verdict = verdictOnDumps(comparison)) return *std::move(verdict);

  if (!evidence.faulty.empty()) return verdictOnFaults(comparison, evidence, changes);
  // With the same block types on both sides, neither was made from the other.
  if (!evidence.isConversion && !evidence.quantisingExcesses.empty())
    return withCounts({Ruling::Different,
                       Ground::Values,
                       {comparison.counts(), "they may be two quantisations of one model", changes}});
  if (evidence.obstacle.empty()) evidence.obstacle = doubtAbout(evidence.quantisingExcesses);
  if (!changes.empty()) return verdictOnChanges(evidence, changes);

  for (const std::vector<Finding>& faults : comparison.sideFiles.faults)
    if (evidence.obstacle.empty() && !faults.empty()) evidence.obstacle = faults.front().message;
  if (evidence.obstacle.empty()) evidence.obstacle = comparison.sideFiles.doubt;
  if (!evidence.obstacle.empty())
    return withCounts({Ruling::NotJudged, Ground::NotComparable, {evidence.obstacle, comparison.counts()}});
  return soundVerdict(comparison, evidence, account);
}

/// A relation's figures leave such tensors out, so its sentence must not stand without them.
std::string caveatOfRelation(const Comparison& comparison) {
  const auto first = std::ranges::find_if(comparison.pairs, &Pair::standsOut);
  if (first == comparison.pairs.end()) return {};
  const int64_t count = std::ranges::count_if(comparison.pairs, &Pair::standsOut);
  return count == 1 ? fmt::format(", but {} stands out", first->mainSide().label())
                    : fmt::format(", but {} stand out", plural(count, "tensor"));
}

Verdict withRelation(Verdict verdict, const Relation& relation, const Comparison& comparison) {
  if (comparison.isRelationKnown()) {
    Verdict related{Ruling::Different, Ground::Relation, relationDetails(comparison)};
    related.reasons.insert(
        related.reasons.begin(),
        {relationSentence(comparison) + caveatOfRelation(comparison), changesBesideRelation(comparison)});
    return related;
  }
  const bool isWorthSaying = relation.doubt != Relation::Doubt::NoWeightsChanged &&
                             relation.doubt != Relation::Doubt::NotWholeModels &&
                             relation.doubt != Relation::Doubt::LikeDamage;
  if (isWorthSaying) verdict.reasons.push_back(relationSentence(comparison));
  return verdict;
}

/// A run can take a sound verdict away, but gives none: a text tries only a few of the tokens.
Verdict withOutputs(Verdict verdict, const Outputs& outputs, const Evidence& evidence) {
  const bool differs = outputs.standing == Standing::Changed;
  const bool wasCleared = verdict.isSound() || verdict.kind == Ruling::NotJudged;
  if (differs && wasCleared) {
    const std::string reason = verdict.isSound() ? "the weights were kept, but when run " : "when run, ";
    return {evidence.isConversion ? Ruling::Faulty : Ruling::Different,
            Ground::Outputs,
            {reason + outputs.reason, outputs.measures}};
  }
  if (outputs.isOneRefused && verdict.isSound())
    return {Ruling::NotJudged, Ground::Outputs, {"the weights were kept, but " + outputs.reason}};
  if (differs) verdict.reasons.insert(verdict.reasons.begin() + 1, "when run, " + outputs.reason);
  if (outputs.standing == Standing::Kept && verdict.isSound())
    verdict.reasons.insert(verdict.reasons.begin() + 1, "they agree when run, with " + outputs.measures);
  return verdict;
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
  const Evidence evidence = weighPairs(comparison);
  Account account = accountOf(comparison, evidence);
  Verdict verdict = verdictOnAll(comparison, evidence, account);
  if (const auto& relation = comparison.relation)
    verdict = withRelation(std::move(verdict), *relation, comparison);
  if (const auto& outputs = comparison.outputs) verdict = withOutputs(std::move(verdict), *outputs, evidence);
  verdict.account = std::move(account);
  for (const std::string& omission : comparison.omissions)
    verdict.reasons.push_back(omission + ", so that was not compared");
  std::erase(verdict.reasons, "");
  if (comparison.isPartial) verdict.reasons.emplace_back("only the pairs that match were judged");
  return verdict;
}

}  // namespace loupe
