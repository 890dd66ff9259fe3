#include "model/answers/compare/judge/relation_text.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/answers/compare/judge/evidence.h"
#include "model/answers/compare/results/places.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

std::string matricesText(int64_t count) {
  return fmt::format("{} changed {}", groupDigits(count), count == 1 ? "matrix" : "matrices");
}

using Altered = Alteration::Kind;

const Relation& relationOf(const Comparison& comparison) {
  static const Relation kNone;
  return comparison.relation ? *comparison.relation : kNone;
}

template <class Test>
std::vector<const Pair*> pairsWhere(const Comparison& comparison, const Test& holds) {
  std::vector<const Pair*> pairs;
  for (const Pair& pair : comparison.pairs)
    if (holds(pair)) pairs.push_back(&pair);
  return pairs;
}

std::vector<const Pair*> pairsAltered(const Comparison& comparison, Altered kind) {
  return pairsWhere(comparison,
                    [&](const Pair& pair) { return pair.alteration && pair.alteration->kind == kind; });
}

/// Where they lie, among all the pairs.
std::string whereIn(const Comparison& comparison, std::span<const Pair* const> pairs) {
  const auto tensorsOf = [](std::span<const Pair* const> some) {
    TensorList tensors(some.size());
    std::ranges::transform(some, tensors.begin(), [](const Pair* pair) { return pair->mainSide().tensor; });
    return tensors;
  };
  const auto isInBoth = [](const Pair& pair) { return pair.hasBothSides(); };
  return placesText(tensorsOf(pairs), tensorsOf(pairsWhere(comparison, isInBoth)));
}

void describeLayers(const LayerOrigins& stack, std::vector<std::string>& phrases) {
  std::set<int> dropped(stack.layersOfA.begin(), stack.layersOfA.end());
  std::set<int> repeated;
  std::set<int> added;
  std::vector<int> firstUses;
  for (size_t position = 0; position < stack.origins.size(); ++position) {
    const std::optional<int> origin = stack.origins[position];
    if (!origin)
      added.insert(stack.layersOfB[position]);
    else if (dropped.erase(*origin) > 0)
      firstUses.push_back(*origin);
    else
      repeated.insert(*origin);
  }
  const size_t before = phrases.size();
  if (!dropped.empty()) phrases.push_back("without " + layersText(stack.stack, dropped));
  if (!repeated.empty())
    phrases.push_back(fmt::format("with {} repeated", layersText(stack.stack, repeated)));
  if (!added.empty()) phrases.push_back("with new " + layersText(stack.stack, added));
  if (!std::ranges::is_sorted(firstUses)) phrases.emplace_back("with its layers reordered");
  if (phrases.size() == before) phrases.emplace_back("with its layers renumbered");
}

bool isWhollyRemoved(const RemovedDirection& direction) {
  return std::abs(direction.medianShare - 1) < 0.1;
}

std::string directionPhrase(const RemovedDirection& direction) {
  return fmt::format("with {}one direction removed from {}, as abliteration does",
                     isWhollyRemoved(direction) ? "" : percentText(direction.medianShare) + " of ",
                     plural(direction.weights, "weight"));
}

std::string updatePhrase(const LowRankUpdate& update, const Comparison& comparison) {
  const std::string where = whereIn(comparison, pairsAltered(comparison, Altered::LowRank));
  if (update.isBound) return fmt::format("with a low-rank update in {}", where);
  if (update.hasSeveralRanks)
    return fmt::format("with updates of rank {} to {} in {}", update.lowestRank, update.highestRank, where);
  return fmt::format("with a rank-{} update in {}", update.rank, where);
}

void describeTokens(const TokenChanges& tokens, std::vector<std::string>& phrases) {
  if (tokens.added != 0)
    phrases.push_back(fmt::format("with {} {}",
                                  plural(std::abs(tokens.added), tokens.areSpareRows ? "spare row" : "token"),
                                  tokens.added > 0 ? "added" : "removed"));
  if (tokens.haveMostChanged)
    phrases.emplace_back("with the rows of most tokens changed");
  else if (tokens.changed > 0)
    phrases.push_back(fmt::format("with the {} of {} changed", tokens.changed > 1 ? "rows" : "row",
                                  plural(tokens.changed, "token")));
}

/// That of the matrix that moved most. Empty unless that is clearly more than all together.
std::string mostMovedBlock(std::span<const Pair* const> trained, double overall) {
  constexpr double kClearlyMore = 1.25;
  const Pair* most = nullptr;
  double largest = kClearlyMore * overall;
  for (const Pair* pair : trained) {
    const Wide size = pair->differenceFromA().value_or(Difference()).referenceSquares;
    if (pair->mainSide().tensor->shape.size() < 2 || size == 0) continue;
    const auto change = static_cast<double>(sqrt(pair->squaresBeyondRounding() / size));
    if (change <= largest) continue;
    largest = change;
    most = pair;
  }
  return most ? blockText(*most->mainSide().tensor) : "";
}

std::string trainingClause(const Training& training, const Comparison& comparison) {
  const std::vector<const Pair*> trained = pairsAltered(comparison, Altered::Trained);
  const std::string most = mostMovedBlock(trained, training.change);
  return fmt::format("weights moved by {}{}{}",
                     std::ranges::any_of(trained, &Pair::isQuantised) ? "about " : "",
                     percentText(training.change), most.empty() ? "" : ", most in " + most);
}

std::string_view doubtText(Relation::Doubt doubt) {
  using enum Relation::Doubt;
  switch (doubt) {
    case NoWeightsChanged: return "no weight that both have has changed";
    case OnlyRounded: return "the weights differ only by a rounding to half precision";
    case NotWholeModels: return "these are not two whole models";
    case OtherShapes: return "their shapes differ";
    case MayBePermuted: return "it may be the same model with its hidden units permuted or rotated";
    case TooFarApart: return "many weights are unlike A's, but not all";
    case HiddenByRounding: return "rounding hides what kind of change it is";
    case LikePruning: return "many values have become zero, as in pruning";
    case LikeQuantising:
      return "B's weights take few values, as if they had been quantised and widened again";
    case LikeRescaling: return "the change is mostly a scaling of A's rows or columns";
    case LikeBlending: return "the changed weights have lost much of A's, as in an average with others";
    case LikeDamage:
    case None: break;
  }
  return "the changes are like no known way of making a model";
}

/// Which weights the relation leaves alone, or leaves unexplained.
std::vector<std::string> restOfWeights(const Comparison& comparison) {
  const Evidence evidence = weighPairs(comparison);
  const std::set<const Pair*> changed(evidence.faulty.begin(), evidence.faulty.end());
  const std::set<const Pair*> rounded(evidence.inOrder.begin(), evidence.inOrder.end());
  const auto isOpen = [&](const Pair& pair) {
    return !pair.alteration && (changed.contains(&pair) || evidence.unjudged.contains(&pair));
  };
  const auto isFrozen = [&](const Pair& pair) {
    const bool isKept = pair.status() == PairStatus::Identical || rounded.contains(&pair);
    return ((isKept && !pair.alteration) || pair.isOnlyRounded()) &&
           Tags(pair.mainSide().tensor->name).has(Tag::Parameter);
  };
  std::vector<std::string> texts;
  const std::vector<const Pair*> open = pairsWhere(comparison, isOpen);
  if (open.size() == 1) texts.push_back(open.front()->mainSide().label() + " differs in another way");
  if (open.size() > 1) texts.push_back(plural(std::ssize(open), "tensor") + " differ in another way");

  const Relation& relation = relationOf(comparison);
  if (relation.training) {
    const std::vector<const Pair*> frozen = pairsWhere(comparison, isFrozen);
    if (!frozen.empty()) texts.push_back("it left " + whereIn(comparison, frozen) + " unchanged");
    return texts;
  }
  const std::vector<const Pair*> trained = pairsAltered(comparison, Altered::Trained);
  if (!trained.empty()) texts.push_back(whereIn(comparison, trained) + " changed too");
  const auto isWithinRounding = [](const Pair& pair) {
    return (pair.differs() && !pair.alteration) || pair.isOnlyRounded();
  };
  if (texts.empty())
    texts.emplace_back(std::ranges::any_of(comparison.pairs, isWithinRounding)
                           ? "no other weight changed by more than rounding"
                           : "no other weight changed");
  return texts;
}

bool hasSharpRank(const Pair& pair) {
  const auto& alteration = pair.alteration;
  return alteration && alteration->rank.value_or(RankEstimate()).isSharp;
}

std::string evidenceOfRank(const Comparison& comparison) {
  const Relation& relation = relationOf(comparison);
  const std::string some = relation.sampledMatrices < relation.changedMatrices
                               ? groupDigits(relation.sampledMatrices) + " of the"
                               : "the";
  const std::string sample = fmt::format("by samples of {} {}", some, matricesText(relation.changedMatrices));
  if (const auto& training = relation.training) {
    if (training->isRankHidden)
      return "rounding hides the rank of the change, but the norms and the embedding were trained";
    const bool areSomeLow = std::ranges::any_of(comparison.pairs, hasSharpRank);
    return fmt::format("the change is of full rank{}, {}",
                       areSomeLow ? " in most weights and low in others" : "", sample);
  }
  const LowRankUpdate update = relation.update.value_or(LowRankUpdate());
  if (update.isBound)
    return fmt::format("its rank is at least {}, and rounding hides the rest, {}", update.rank, sample);
  if (update.hasSeveralRanks) return "the ranks were found " + sample;
  if (update.lowestRank < update.highestRank)
    return fmt::format("the ranks go from {} to {}, {}", update.lowestRank, update.highestRank, sample);
  return "the rank was found " + sample;
}

std::string evidenceOfDirection(const RemovedDirection& direction) {
  if (direction.isRemovedFromA) return "the other way round, A is B " + directionPhrase(direction);
  const std::string least = percentText(direction.leastShare);
  const std::string most = percentText(direction.mostShare);
  return fmt::format("each lost {} of the same direction, by a sample of its columns",
                     least == most ? most : fmt::format("{} to {}", least, most));
}

void addOnce(std::vector<std::string>& list, const std::string& text) {
  if (std::ranges::count(list, text) == 0) list.push_back(text);
}

bool isImpliedBy(const Relation& relation, const Change& change) {
  if (!relation.layers.empty() && change.item == "main_layers") return true;
  const bool hasOtherVocabulary = relation.tokens && relation.tokens->added != 0;
  return hasOtherVocabulary && isAmong(change.item, "vocab_size new_tokens");
}

/// Several files name the same special token, by its id or by its text. Empty for any other change.
std::string tokenRoleOf(const Change& change) {
  for (const auto& [key, role] : {std::pair{"bos", "BOS"}, {"eos", "EOS"}, {"pad", "padding"}})
    if (isAmong(lowerCase(change.item), fmt::format("{0} {0}_token {0}_token_id", key))) return role;
  return {};
}

}  // namespace

std::string relationSentence(const Comparison& comparison) {
  const Relation& relation = relationOf(comparison);
  if (relation.doubt == Relation::Doubt::OnlyRounded) return std::string(doubtText(relation.doubt));
  if (relation.kinds().empty())
    return fmt::format("how B was made from A is not known: {}", doubtText(relation.doubt));
  if (relation.isUnrelated) {
    const auto isMisfit = [](const Pair& pair) {
      return pair.differs() && pair.status() != PairStatus::Changed;
    };
    return std::ranges::any_of(comparison.pairs, isMisfit) ? "B has a similar architecture, but other weights"
                                                           : "B has the same architecture, but other weights";
  }
  std::vector<std::string> phrases;
  for (const LayerOrigins& stack : relation.layers) describeLayers(stack, phrases);
  if (relation.tokens) describeTokens(*relation.tokens, phrases);
  if (relation.update) phrases.push_back(updatePhrase(*relation.update, comparison));
  if (relation.direction && !relation.direction->isRemovedFromA)
    phrases.push_back(directionPhrase(*relation.direction));
  const std::string how = listed(phrases, phrases.size());
  if (!relation.training) return "B is A " + how;
  const std::string moved = trainingClause(*relation.training, comparison);
  return phrases.empty() ? "B is a fine-tune of A whose " + moved
                         : fmt::format("B is a fine-tune of A {}, and its {}", how, moved);
}

std::vector<std::string> relationDetails(const Comparison& comparison) {
  const Relation& relation = relationOf(comparison);
  if (relation.isUnrelated) return {"they are no more alike than chance, and no mere permutation"};
  std::vector<std::string> details;
  if (relation.training || relation.update) details.push_back(evidenceOfRank(comparison));
  if (relation.direction) details.push_back(evidenceOfDirection(*relation.direction));
  std::ranges::move(restOfWeights(comparison), std::back_inserter(details));
  using enum Relation::Doubt;
  constexpr std::array kWorthSaying{HiddenByRounding, LikePruning, LikeQuantising, LikeRescaling,
                                    LikeBlending};
  if (std::ranges::count(kWorthSaying, relation.doubt) > 0) details.emplace_back(doubtText(relation.doubt));
  return details;
}

std::string changesBesideRelation(const Comparison& comparison) {
  constexpr size_t kMostChanges = 5;
  std::vector<std::string> roles;
  std::vector<std::string> ofPrompt;
  std::vector<std::string> ofSettings;
  for (const Change& change : comparison.sideFiles.changes) {
    if (!change.isGrave() || isImpliedBy(relationOf(comparison), change)) continue;
    const std::string role = tokenRoleOf(change);
    const bool isOfSettings = change.finding.code == codes::kSettingChanged;
    if (role.empty())
      addOnce(isOfSettings ? ofSettings : ofPrompt, change.summary);
    else
      addOnce(roles, role);
  }
  std::ranges::sort(roles);
  if (!roles.empty())
    ofPrompt.push_back(
        fmt::format("the {} token{} changed", listed(roles, roles.size()), roles.size() > 1 ? "s" : ""));
  std::ranges::copy(ofSettings, std::back_inserter(ofPrompt));
  if (ofPrompt.size() > kMostChanges + 1) {
    const size_t further = ofPrompt.size() - kMostChanges;
    ofPrompt.resize(kMostChanges);
    ofPrompt.push_back(fmt::format("{} more settings changed", further));
  }
  return joined(ofPrompt, "; ");
}

}  // namespace loupe
