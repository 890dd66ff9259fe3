#include "model/answers/compare/relate/relating.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/judge/outliers.h"
#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/relate/direction.h"
#include "model/answers/compare/relate/kinship.h"
#include "model/answers/compare/relate/matrices.h"
#include "model/answers/compare/relate/round_trip.h"
#include "model/answers/compare/relate/token_rows.h"
#include "model/answers/compare/relate/true_layers.h"
#include "model/answers/compare/relate/untrained.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

using Altered = Alteration::Kind;
using Doubt = Relation::Doubt;

/// Fewer changed weights than this are more likely damage than training.
constexpr size_t kFewestTrained = 3;

/// How many times as large B is as A, if that is beyond what training does.
std::optional<double> abnormalGrowthOf(const Pair& pair) {
  constexpr double kMostGrowthAmongPeers = 2;
  constexpr double kMostGrowthOfMatrix = 20;
  const Difference difference = pair.differenceFromA().value_or(Difference());
  // A weight that is all zeros may just be untrained.
  if (difference.referenceSquares == 0 || difference.otherSquares == 0) return std::nullopt;
  const auto growth = static_cast<double>(sqrt(difference.otherSquares / difference.referenceSquares));
  const double eitherWay = std::max(growth, 1 / growth);
  const bool isAbovePeers = pair.suspicion && pair.suspicion->kind == Suspicion::Kind::AbovePeers;
  if (isAbovePeers && eitherWay > kMostGrowthAmongPeers) return growth;
  // A bias starts near zero, so by itself it may grow without bound.
  if (isMatrix(pair) && eitherWay > kMostGrowthOfMatrix) return growth;
  return std::nullopt;
}

/// No way of making a model leaves such marks.
bool looksDamaged(const Pair& pair) {
  if (pair.hasNanOnOneSide() || pair.mistake() != nullptr) return true;
  if (isTokenTable(pair)) return false;
  const bool hasScaledRow = pair.suspicion && pair.suspicion->kind == Suspicion::Kind::ScaledRow;
  return isMatrix(pair) && (hasScaledRow || isPartlyDamaged(pair) || !isAkin(pair));
}

/// The relative RMSE of these pairs together, less what their dtypes cost.
double changeBeyondRounding(std::span<Pair* const> pairs) {
  Wide changes = 0;
  Wide sizes = 0;
  for (const Pair* pair : pairs) {
    changes += pair->squaresBeyondRounding();
    sizes += pair->differenceFromA().value_or(Difference()).referenceSquares;
  }
  return sizes > 0 ? static_cast<double>(sqrt(changes / sizes)) : 0;
}

/// Nothing unless both models have a tokenizer of that size.
std::optional<int64_t> sharedTokenCountOf(const ModelPair& models) {
  const auto& ofA = models[kA]->tokenizer();
  const auto& ofB = models[kB]->tokenizer();
  return ofA && ofB && ofA->size == ofB->size ? std::optional(ofA->size) : std::nullopt;
}

/// Whether every token has a row on both sides, and those rows have kept their places.
bool differsBySpareRows(const Pair& table, const ModelPair& models) {
  const int64_t commonRows = std::min(table.side(kA).tensor->shape[0], table.side(kB).tensor->shape[0]);
  return sharedTokenCountOf(models).value_or(INT64_MAX) <= commonRows && isAkin(table);
}

/// Takes the changed pairs through one explanation after another. Each gets what those before have left.
class Relater {
public:
  Relater(Comparison& comparison, Coverage coverage, const Work& work)
      : comparison_(comparison), coverage_(coverage), work_(work) {}

  Relation run() {
    relation_.layers = followTrueLayers(comparison_, work_.part(0, 0.5));
    if (relation_.layers.empty() && haveLittleInCommon()) return relation_;
    sortChanges();
    const std::vector<RankedPair> ranked =
        rankChanges(matrices_, roundTripError_, coverage_, work_.part(0.5, 0.8));
    relation_.changedMatrices = std::ssize(matrices_);
    relation_.sampledMatrices = std::ssize(ranked);
    if (suggestOneDirection(ranked)) explainByDirection();
    explainTokens();
    explainUpdate(ranked);
    for (const RankedPair& each : ranked)
      if (auto& alteration = each.pair->alteration) alteration->rank = each.estimate;
    return relation_;
  }

private:
  bool haveLittleInCommon() {
    std::vector<Pair*> matrices;
    int64_t misfits = 0;
    for (Pair& pair : comparison_.pairs)
      if (isMatrix(pair) && (pair.kind == Match::Kind::SameShape || isTokenTable(pair)))
        matrices.push_back(&pair);
      else if (pair.differs() && pair.mainSide().tensor->shape.size() > 1 &&
               pair.status() != PairStatus::Changed)
        ++misfits;
    const int64_t strangers =
        std::ranges::count_if(matrices, [](const Pair* pair) { return !isAkin(*pair); });
    if (misfits > std::ssize(matrices))
      relation_.doubt = Doubt::OtherShapes;
    else if (4 * strangers <= std::ssize(matrices))
      return false;
    else if (mayBePermuted(matrices, work_))
      relation_.doubt = Doubt::MayBePermuted;
    else if (!areAlikeOnlyByChance(matrices))
      relation_.doubt = Doubt::TooFarApart;
    else
      declareUnrelated();
    return true;
  }

  void declareUnrelated() {
    relation_.isUnrelated = true;
    for (Pair& pair : comparison_.pairs)
      if (pair.status() == PairStatus::Changed && !pair.hasNanOnOneSide())
        pair.alteration = Alteration{Altered::Unrelated};
  }

  void explainRoundTrips(const std::set<const Pair*>& changed) {
    std::vector<std::optional<DType>> types(comparison_.pairs.size());
    parallelFor(std::ssize(types), work_.withoutProgress(), [&](int /*worker*/, int64_t number) {
      const Pair& pair = comparison_.pairs[number];
      if (changed.contains(&pair)) types[number] = findRoundTrip(pair, {.stop = work_.stop, .threads = 1});
    });
    for (size_t number = 0; number < types.size(); ++number) {
      const std::optional<DType> type = types[number];
      Pair& pair = comparison_.pairs[number];
      const bool hasOtherShape = pair.status() != PairStatus::Changed;
      if (!type || (hasOtherShape && !isTokenTable(pair))) continue;
      pair.alteration = Alteration{Altered::Rounded};
      roundTripError_ = std::max(roundTripError_, assumedRoundingOf({.dtype = *type}));
    }
  }

  void sortChanges() {
    const Evidence evidence = weighPairs(comparison_);
    const std::set<const Pair*> changed(evidence.faulty.begin(), evidence.faulty.end());
    explainRoundTrips(changed);
    for (Pair& pair : comparison_.pairs) {
      const bool isBeyondRounding =
          changed.contains(&pair) && pair.difference() != nullptr && !pair.isOnlyRounded();
      const std::optional<double> growth = isBeyondRounding ? abnormalGrowthOf(pair) : std::nullopt;
      if (growth && !pair.hasNanOnOneSide()) pair.suspicion = Suspicion{Suspicion::Kind::OtherSize, *growth};
      if (growth || (isBeyondRounding && looksDamaged(pair)))
        relation_.doubt = Doubt::LikeDamage;
      else if (isTokenTable(pair) && (isBeyondRounding || addedRowsOf(pair) != 0))
        tables_.push_back(&pair);
      else if (isBeyondRounding && pair.status() == PairStatus::Changed)
        (isMatrix(pair) ? matrices_ : vectors_).push_back(&pair);
      else if (pair.status() == PairStatus::Changed && isMatrix(pair) && !pair.isOnlyRounded())
        rounded_.push_back(&pair);
    }
  }

  /// The search reads whole columns, so it is spared where the samples speak against it.
  static bool suggestOneDirection(std::span<const RankedPair> ranked) {
    int64_t balance = 0;
    for (const RankedPair& each : ranked) {
      if (!mayWriteToResidual(*each.pair)) continue;
      const RankEstimate estimate = each.estimate.value_or(RankEstimate{RankEstimate::Kind::Hidden});
      balance += estimate.hasMainDirection || estimate.kind != RankEstimate::Kind::Full ? 2 : -1;
    }
    return balance > 0;
  }

  void explainByDirection() {
    std::vector<Pair*> writers;
    for (const std::vector<Pair*>* pairs : {&matrices_, &tables_})
      std::ranges::copy_if(*pairs, std::back_inserter(writers),
                           [](const Pair* pair) { return mayWriteToResidual(*pair); });
    const std::optional<DirectionSearch> found =
        findRemovedDirection(writers, comparison_, work_.withoutProgress());
    if (!found) return;
    relation_.direction = found->summary;
    if (found->summary.isRemovedFromA) return;
    for (const DirectionInWeight& weight : found->weights) {
      weight.pair->alteration = {.kind = Altered::DirectionRemoved, .removedShare = weight.removedShare};
      if (!weight.isOnlyChange) continue;
      std::erase(matrices_, weight.pair);
      if (isTokenTable(*weight.pair) && addedRowsOf(*weight.pair) == 0) std::erase(tables_, weight.pair);
    }
  }

  void explainTokens() {
    TokenChanges changes;
    RowChanges listed;
    int64_t firstAdded = 0;
    std::vector<Pair*> changedAllOver;
    for (Pair* table : tables_) {
      if (addedRowsOf(*table) != 0) changes.added = addedRowsOf(*table);
      firstAdded = std::max(firstAdded, table->side(kA).tensor->shape[0]);
      if (table->isOnlyRounded()) {
        table->alteration = Alteration{Altered::TokenRows};
        continue;
      }
      const bool haveMostChanged = haveMostRowsChanged(*table, work_.withoutProgress());
      const bool readsRows = !haveMostChanged || coverage_ == Coverage::EveryTensor;
      const RowChanges rows = readsRows ? findChangedRows(*table, work_.part(0.8, 1)) : RowChanges();
      const bool isAllOver = haveMostChanged || haveOtherRowsChanged(*table, rows);
      listed.merge(rows);
      if (isAllOver) {
        if (!table->alteration) changedAllOver.push_back(table);
      } else if (rows.zeroed > 0) {
        relation_.doubt = Doubt::LikeDamage;
      } else if (rows.changed > 0 || addedRowsOf(*table) != 0) {
        changes.changed = std::max(changes.changed, rows.changed);
        table->alteration = Alteration{Altered::TokenRows};
      }
    }
    const auto isSpare = [&](const Pair* table) { return differsBySpareRows(*table, comparison_.models); };
    changes.areSpareRows = changes.added != 0 && std::ranges::all_of(tables_, isSpare);
    tables_ = changedAllOver;
    if (changes.added != 0 || changes.changed > 0) relation_.tokens = changes;
    relation_.movedTokens = listTokens(listed, firstAdded, changes.added, comparison_.models);
  }

  void explainUpdate(std::vector<RankedPair> ranked) {
    std::erase_if(ranked,
                  [&](const RankedPair& each) { return std::ranges::count(matrices_, each.pair) == 0; });
    const auto isGain = [](const Pair* pair) { return Tags(pair->side(kA).tensor->name).has(Tag::Gain); };
    const OtherChanges others{std::ranges::any_of(vectors_, isGain), !tables_.empty()};
    UpdateKind found = kindOfUpdate(ranked, others);
    std::vector<Pair*> all = matrices_;
    all.insert(all.end(), tables_.begin(), tables_.end());
    all.insert(all.end(), vectors_.begin(), vectors_.end());
    if (matrices_.empty() && vectors_.empty() && !tables_.empty()) return explainByRetrainedTokens();
    if (all.size() < kFewestTrained) found.training.reset();
    if (const Doubt doubt = found.training ? doubtAboutTraining(matrices_, work_) : Doubt::None;
        doubt != Doubt::None) {
      relation_.doubt = doubt;
      return;
    }

    relation_.update = found.lowRank;
    if (found.training) {
      found.training->change = changeBeyondRounding(all);
      relation_.training = found.training;
    }
    if (!found.lowRank && !found.training) return noteDoubt(ranked, all.size());
    for (Pair* pair : all) {
      Alteration& alteration = pair->alteration ? *pair->alteration : pair->alteration.emplace();
      if (found.lowRank && std::ranges::count(matrices_, pair) > 0) alteration.kind = Altered::LowRank;
    }
    if (found.lowRank) settleTargets(ranked, *found.lowRank);
  }

  void settleTargets(std::span<const RankedPair> ranked, const LowRankUpdate& update) {
    // A weight whose sample speaks against the update is no target, whatever the others are.
    for (const RankedPair& each : ranked) {
      const RankEstimate estimate = each.estimate.value_or(RankEstimate{.rank = INT64_MAX});
      const bool isHigher = estimate.kind == RankEstimate::Kind::Full && estimate.rank >= update.highestRank;
      if (isHigher && (each.estimate || !update.isBound)) each.pair->alteration.reset();
    }
    for (const RankedPair& each : findWeakerTargets(rounded_, matrices_, work_.withoutProgress())) {
      each.pair->alteration = {.kind = Altered::LowRank, .rank = each.estimate};
      ++relation_.changedMatrices;
      ++relation_.sampledMatrices;
    }
  }

  void explainByRetrainedTokens() {
    if (!std::ranges::all_of(tables_, [](const Pair* table) { return isAkin(*table); })) {
      relation_.doubt = Doubt::TooFarApart;
      return;
    }
    TokenChanges& changes = relation_.tokens ? *relation_.tokens : relation_.tokens.emplace();
    changes.haveMostChanged = true;
    for (Pair* table : tables_) table->alteration = Alteration{Altered::TokenRows};
  }

  void noteDoubt(std::span<const RankedPair> ranked, size_t unexplained) {
    if (relation_.doubt != Doubt::None) return;
    const auto isSpread = [](const RankedPair& each) { return each.estimate.has_value(); };
    if (unexplained >= kFewestTrained && std::ranges::any_of(ranked, isSpread))
      relation_.doubt = Doubt::HiddenByRounding;
    else if (unexplained > 0)
      relation_.doubt = Doubt::LikeDamage;
    else if (relation_.kinds().empty() && rounded_.empty() && roundTripError_ > 0)
      relation_.doubt = Doubt::OnlyRounded;
    else if (relation_.kinds().empty())
      relation_.doubt = rounded_.empty() ? Doubt::NoWeightsChanged : Doubt::HiddenByRounding;
  }

  Comparison& comparison_;
  Coverage coverage_;
  const Work& work_;
  Relation relation_;
  /// The changed pairs that nothing has explained yet.
  std::vector<Pair*> matrices_;
  std::vector<Pair*> tables_;
  std::vector<Pair*> vectors_;
  /// The matrices that differ no more than their dtypes explain.
  std::vector<Pair*> rounded_;
  /// If some weights went through half precision, the changed ones did too, though they no longer show it.
  double roundTripError_ = 0;
};

bool areWholeModels(const Comparison& comparison) {
  const auto isAdapter = [](const ModelPtr& model) { return model->adapter().has_value(); };
  return !comparison.isOfDumps && !comparison.isPartial && std::ranges::none_of(comparison.models, isAdapter);
}

/// A converter that loses a layer does not mend the count of layers to match.
bool stateOtherLayerCounts(const Comparison& comparison) {
  const auto ofA = comparison.models[kA]->settings().size(Size::Layers);
  const auto ofB = comparison.models[kB]->settings().size(Size::Layers);
  return ofA && ofB && ofA->value != ofB->value;
}

/// A converter may lose tokens, but it makes up none that have weights.
bool hasConvertedGainedTokens(const Comparison& comparison) {
  return std::ranges::any_of(comparison.pairs, [](const Pair& pair) {
    return isTokenTable(pair) && pair.differs() &&
           pair.converted.tensor->shape[0] > pair.source.tensor->shape[0];
  });
}

/// Whether what was taken for a bad or a doubtful conversion may be a sound one of a relative.
bool mayBeRelative(const Comparison& comparison, const Verdict& verdict) {
  if (verdict.kind == Verdict::Kind::NotJudged) return verdict.ground == Verdict::Ground::Values;
  return verdict.ground == Verdict::Ground::FaultyPairs &&
         (stateOtherLayerCounts(comparison) || hasConvertedGainedTokens(comparison));
}

/// It takes more to overturn a verdict than to explain one: no fault and no rounding may look like it.
bool isBeyondDoubt(const Relation& relation, const Comparison& related) {
  const auto isExplained = [](const Pair* pair) { return pair->alteration.has_value(); };
  if (!std::ranges::all_of(weighPairs(related).faulty, isExplained)) return false;
  const auto hasStatedCount = [&](const LayerOrigins& stack) {
    const auto stated = related.models[related.converted()]->settings().size(Size::Layers);
    return stated && stated->value == std::ssize(related.source == kA ? stack.layersOfB : stack.layersOfA);
  };
  if (!relation.layers.empty()) return std::ranges::all_of(relation.layers, hasStatedCount);
  return relation.direction || (relation.update && !relation.update->isBound) ||
         (relation.tokens && relation.tokens->added != 0 && !sharedTokenCountOf(related.models));
}

}  // namespace

void relate(Comparison& comparison, Coverage coverage, const Work& work) {
  const Verdict verdict = verdictOf(comparison);
  if (verdict.kind == Verdict::Kind::Different && !areWholeModels(comparison)) {
    comparison.relation = Relation{.doubt = Doubt::NotWholeModels};
  } else if (verdict.kind == Verdict::Kind::Different) {
    comparison.relation = Relater(comparison, coverage, work).run();
  } else if (areWholeModels(comparison) && mayBeRelative(comparison, verdict)) {
    Comparison related = comparison;
    const Relation relation = Relater(related, coverage, work).run();
    if (!isBeyondDoubt(relation, related)) return;
    comparison = std::move(related);
    comparison.relation = relation;
  }
}

}  // namespace loupe
