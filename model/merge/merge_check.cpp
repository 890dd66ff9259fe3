#include "model/merge/merge_check.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "model/compare/measuring.h"
#include "model/compare/usual_error.h"
#include "model/decode/derived_tensors.h"
#include "model/decode/stored_tensor.h"
#include "model/families/family.h"
#include "model/families/names.h"
#include "model/merge/update_fit.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"
#include "model/work/work.h"

namespace loupe {
namespace {

constexpr double kStandardErrors = 4;
constexpr double kLeastTolerance = 0.02;
/// With more, a factor of 0.5 could pass for 0 or 1.
constexpr double kMostTolerance = 0.25;

/// Does to a weight in Hugging Face's names what converting it to GGUF does.
class Converter {
public:
  /// A GGUF adapter does not say how many heads its base has, so the source's config may.
  Converter(const Model& converted, const Model& source)
      : family_(
            withUsualNames(familyOf(converted.stored().get(), &source.sideFiles().settings("config.json")))) {
  }

  TensorPtr convert(std::string_view name, TensorPtr tensor) const {
    const Renaming renaming = family_.firstRenaming(name).value_or(Renaming());
    if (!renaming.leftOut.empty())
      throw Error("its conversion, {}, cannot be followed here", renaming.leftOut.front());
    for (const Transform& step : renaming.transforms) {
      if (step.takesPiece() || !step.shapeAfter(tensor->shape()))
        throw Error("its conversion, {}, cannot be followed here", step.text());
      tensor = step.apply(tensor);
    }
    return tensor;
  }

private:
  Family family_;
};

void judge(const UpdateFit& fit, const Pair& pair, TargetMerge& target) {
  if (fit.notFinite > 0) throw Error("there is NaN or infinity in {}", plural(fit.notFinite, "place"));
  if (fit.update == 0) throw Error("its update is zero");
  const TensorInfo& base = *pair.sides[kA].tensor;
  const TensorInfo& merged = *pair.sides[kB].tensor;
  const auto roundingOfMerged = roundingErrorOf(merged);
  const double rounding = std::hypot(roundingOfMerged.value_or(0), roundingErrorOf(base).value_or(0));
  target.factor = fit.plain.factor;
  target.leftover = fit.leftover / fit.update;
  target.differsOtherwise =
      roundingOfMerged &&
      fit.leftover > 3 * rounding * fit.merged + 0.01 * std::abs(fit.plain.factor) * fit.update;

  const bool isHalf = merged.dtype == DType::BF16 || merged.dtype == DType::F16;
  const bool onlyRounded =
      isHalf && !base.recipe && !traitsOf(base.dtype).hasBlocks() && !target.differsOtherwise;
  const UpdateFit::Estimate estimate = onlyRounded ? fit.relative : fit.plain;
  // Where rounding has swallowed the whole update, nothing scatters, though nothing is known either.
  const double leastError =
      rounding * (onlyRounded ? fit.resolution : fit.merged / fit.update / std::sqrt(merged.count()));
  target.tolerance =
      std::max(kStandardErrors * std::max(estimate.standardError, leastError), kLeastTolerance);
  // Amid other noise, what rounding swallowed cannot be measured, so it is allowed for.
  if (isHalf && !onlyRounded) target.tolerance += roundingOfMerged.value_or(0) * fit.merged / fit.update / 2;
  if (!(target.tolerance <= kMostTolerance))
    throw Error("its update is too small to be told from rounding or other changes");
  target.appliedFactor = estimate.factor;
  const auto isNear = [&](double whole) { return std::abs(estimate.factor - whole) <= target.tolerance; };
  target.verdict = isNear(1)   ? MergeVerdict::Correct
                   : isNear(0) ? MergeVerdict::NotMerged
                   : isNear(2) ? MergeVerdict::Twice
                               : MergeVerdict::OtherFactor;
}

class MergeChecker {
public:
  MergeChecker(const Examination& adapter, const Comparison& comparison)
      : adapter_(adapter),
        pairsAreConverted_(comparison.checkpoints[kA]->isGguf() || comparison.checkpoints[kB]->isGguf()),
        converter_(convertedOne(adapter, comparison), *comparison.models[comparison.source]) {}

  void check(const Adapter::Target& target, const AdapterFit::Match& match, const Pair* pair,
             TargetMerge& result, const Work& work) const {
    if (!target.obstacle.empty()) throw Error(target.obstacle);
    if (match.status != AdapterFit::Status::Fits)
      throw Error("in the base, it is {}", wordsFor(match.status));
    if (!target.update) throw Error("its update is not just B × A of two plain factors");
    const TensorInfo& info = adapter_.tensor(*target.update);
    if (!info.caveat.empty()) throw Error("its update is {}", info.caveat);
    if (!pair || !pair->hasBothSides()) throw Error("the merged model has no such weight");
    for (const PairSide& side : pair->sides)
      if (!side.tensor->caveat.empty()) throw Error("its weight is {}", side.tensor->caveat);

    std::array<TensorPtr, 2> sides = openSides(*pair);
    const bool adapterIsConverted = adapter_.checkpoint->isGguf();
    for (TensorPtr& side : sides)
      side = squeezed(adapterIsConverted && !pairsAreConverted_ ? converter_.convert(match.baseName, side)
                                                                : side);
    std::vector updates{openTensor(info)};
    // GPT-2 stores these as [inputs, outputs] and others do not. For a square one, only the values tell.
    if (!adapterIsConverted && target.shape.size() == 2 && isConv1dModule(target.module))
      updates.push_back(transposed(updates.front()));
    std::vector<UpdateFit> fits;
    for (const TensorPtr& asStored : updates) {
      const TensorPtr update = asInThePairs(target.weightName(), asStored);
      if (sides[kA]->shape() == update->shape() && sides[kB]->shape() == update->shape())
        fits.push_back(fitUpdate(*sides[kA], *sides[kB], *update, work));
    }
    if (fits.empty()) throw Error("the shapes of the three differ");
    judge(std::ranges::min(fits, {}, &UpdateFit::leftover), *pair, result);
  }

  /// Of a tensor that the adapter holds whole. Nothing if it is the base's own.
  std::optional<MergeVerdict> checkReplacement(const TensorInfo& saved, const Pair* pair,
                                               const Work& work) const {
    if (!pair || !pair->hasBothSides())
      throw Error("the adapter replaces this tensor, which was not found in both models");
    const std::array<TensorPtr, 2> sides = openSides(*pair);
    const TensorPtr wanted = asInThePairs(pair->sides[kA].tensor->name, openTensor(saved));
    const auto isHeldBy = [&](size_t side) {
      const TensorPtr held = squeezed(sides[side]);
      if (held->shape() != wanted->shape())
        throw Error("the adapter replaces this tensor by one of another shape");
      return measureDifference(*wanted, *held, work).relativeRmse() <=
             3 * usualError(saved, *pair->sides[side].tensor).value_or(0);
    };
    const bool wasMerged = isHeldBy(kB);
    if (isHeldBy(kA)) return std::nullopt;
    return wasMerged ? MergeVerdict::Correct : MergeVerdict::NotMerged;
  }

private:
  TensorPtr asInThePairs(std::string_view name, const TensorPtr& ofAdapter) const {
    return squeezed(pairsAreConverted_ && !adapter_.checkpoint->isGguf() ? converter_.convert(name, ofAdapter)
                                                                         : ofAdapter);
  }

  static const Model& convertedOne(const Examination& adapter, const Comparison& comparison) {
    const auto* found = std::ranges::find_if(comparison.models,
                                             [](const ModelPtr& side) { return side->stored()->isGguf(); });
    return found == comparison.models.end() ? *adapter.model : **found;
  }

  const Examination& adapter_;
  bool pairsAreConverted_;
  Converter converter_;
};

class PairsByBaseName {
public:
  explicit PairsByBaseName(const Comparison& comparison) {
    for (const Pair& pair : comparison.pairs) {
      if (!pair.sides[kA].tensor) continue;
      pairs_[pair.sides[kA].tensor->name] = &pair;
      pairs_.try_emplace(unwrapped(pair.sides[kA].tensor->name), &pair);
    }
  }

  /// Null if there is none, even without wrappers.
  const Pair* find(std::string_view name) const {
    const auto found = pairs_.find(pairs_.contains(name) ? name : unwrapped(name));
    return found == pairs_.end() ? nullptr : found->second;
  }

private:
  std::unordered_map<std::string_view, const Pair*> pairs_;
};

bool isSurprising(const Pair& pair) {
  const bool isAsUsual = pair.status == PairStatus::Changed && pair.usualError && pair.suspicion.empty();
  return isDifference(pair.status) && !isAsUsual;
}

/// False if one is of a tensor that was not found, so that it may be any of those that differ.
bool listOtherChanges(const Examination& examined, const Adapter& adapter, const PairsByBaseName& pairs,
                      std::multiset<std::string_view>& targeted, MergeReport& report) {
  bool foundAll = true;
  for (const auto& [name, id] : adapter.otherChanges) {
    const Pair* pair = pairs.find(name);
    foundAll = foundAll && pair != nullptr;
    if (pair) targeted.insert(pair->sides[kA].tensor->name);
    const std::string& own = examined.tensor(id).name;
    report.targets.push_back(
        {.module = own,
         .baseName = pair ? pair->sides[kA].tensor->name : "",
         .obstacle = fmt::format("what {} does is not followed here", printable(own, 200))});
  }
  return foundAll;
}

int64_t countOtherDifferences(const Comparison& comparison, const std::multiset<std::string_view>& targeted) {
  const bool changesTiedPair = comparison.models[kA]->hyperparameters().tiesOutput() &&
                               std::ranges::any_of(targeted, isTokenEmbedding);
  return std::ranges::count_if(comparison.pairs, [&](const Pair& pair) {
    const std::string& name = pair.mainSide().tensor->name;
    return isSurprising(pair) && !targeted.contains(name) && (!changesTiedPair || !isOutputHead(name));
  });
}

}  // namespace

MergeReport checkMerge(const Examination& adapter, const AdapterFit& fit, const Comparison& comparison,
                       const Work& work) {
  if (!adapter.adapter) return {};
  const std::vector<Adapter::Target>& targets = adapter.adapter->targets;
  const PairsByBaseName pairs(comparison);

  MergeReport report;
  std::vector<int64_t> sizes;
  std::multiset<std::string_view> targeted;
  for (size_t number = 0; number < targets.size(); ++number) {
    report.targets.push_back({targets[number].module, fit.matches[number].baseName});
    sizes.push_back(targets[number].update ? elementCount(targets[number].shape) : 0);
    targeted.insert(fit.matches[number].baseName);
  }
  const MergeChecker checker(adapter, comparison);
  const auto check = [&](size_t number, const Work& part) {
    TargetMerge& result = report.targets[number];
    result.obstacle = errorIn([&] {
      if (!result.baseName.empty() && targeted.count(result.baseName) > 1)
        throw Error("another target changes the same weight");
      checker.check(targets[number], fit.matches[number], pairs.find(result.baseName), result, part);
    });
  };
  runInBatches(sizes, work, check, [](size_t /*number*/) {});

  for (const auto& [name, id] : adapter.adapter->replacements) {
    const Pair* pair = pairs.find(name);
    TargetMerge result{name, pair ? pair->sides[kA].tensor->name : ""};
    if (pair && targeted.contains(result.baseName)) continue;
    std::optional<MergeVerdict> verdict = MergeVerdict::Unclear;
    result.obstacle = errorIn([&, saved = id] {
      verdict = checker.checkReplacement(adapter.tensor(saved), pair, work.withoutProgress());
    });
    if (!verdict) continue;
    if (pair) targeted.insert(pair->sides[kA].tensor->name);
    result.verdict = *verdict;
    report.targets.push_back(std::move(result));
  }
  report.otherDifferences = listOtherChanges(adapter, *adapter.adapter, pairs, targeted, report)
                                ? countOtherDifferences(comparison, targeted)
                                : 0;
  return report;
}

}  // namespace loupe
