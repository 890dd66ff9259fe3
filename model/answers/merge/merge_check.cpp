#include "model/answers/merge/merge_check.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "model/answers/compare/results/usual_error.h"
#include "model/answers/health/loaded_names.h"
#include "model/answers/merge/true_update.h"
#include "model/answers/merge/update_fit.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/base/work/work.h"
#include "model/meaning/families/family.h"
#include "model/meaning/names/names.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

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

/// A merge may have been made in a narrower float than it was saved in.
TensorInfo asMerged(TensorInfo saved, const UpdateFit& fit) {
  const bool isPlainFloat = !saved.recipe && (saved.dtype == DType::F32 || saved.dtype == DType::F16);
  if (isPlainFloat) saved.dtype = fit.narrowestFloat.value_or(saved.dtype);
  return saved;
}

void judge(const UpdateFit& fit, const TensorInfo& base, const TensorInfo& saved, TargetMerge& target) {
  const TensorInfo merged = asMerged(saved, fit);
  if (merged.dtype != saved.dtype) target.hiddenRounding = roundingErrorOf(merged).value_or(0);
  target.squaredChange = std::pow(std::hypot(fit.leftover, fit.plain.factor * fit.update), 2);
  if (fit.notFinite > 0) throw Error("there is NaN or infinity in {}", plural(fit.notFinite, "place"));
  if (fit.update == 0) throw Error("its update is zero");
  const auto roundingOfMerged = roundingErrorOf(merged);
  const double rounding = std::hypot(roundingOfMerged.value_or(0), roundingErrorOf(base).value_or(0));
  target.factor = fit.plain.factor;
  target.squaredUpdate = fit.update * fit.update;
  target.targetedValues = fit.targeted;
  target.unchangedValues = fit.unchanged;
  target.mergedDtype = merged.dtypeName();
  target.leftover = fit.leftover / fit.update;
  target.differsOtherwise =
      roundingOfMerged &&
      fit.leftover > 3 * rounding * fit.merged + 0.01 * std::abs(fit.plain.factor) * fit.update;

  const bool isHalf = merged.dtype == DType::BF16 || merged.dtype == DType::F16;
  const bool onlyRounded =
      isHalf && !base.recipe && !traitsOf(base.dtype).hasBlocks() && !target.differsOtherwise;
  // Rounding to BF16 can leave a correct merge with a plain factor of 0.3, while the relative one stays at 1.
  const UpdateFit::Estimate estimate = onlyRounded ? fit.relative : fit.plain;
  // Where rounding has swallowed the whole update, nothing scatters, though nothing is known either.
  const double leastError =
      rounding * (onlyRounded ? fit.resolution : fit.merged / fit.update / std::sqrt(fit.count));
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

bool isOfPiece(const AdapterFit::Match& match) {
  return !match.pieces.empty() && !match.pieces.front().transforms.empty();
}

class MergeChecker {
public:
  MergeChecker(const Examination& adapter, const AdapterFit& fit, const Comparison& comparison)
      : adapter_(adapter),
        fit_(fit),
        fitOfMerged_(fit.base->diffusion() || std::ranges::any_of(fit.matches, isOfPiece)
                         ? std::optional(fitAdapter(adapter, comparison.models[kB]))
                         : std::nullopt),
        pairsAreConverted_(comparison.checkpoints[kA]->isGguf() || comparison.checkpoints[kB]->isGguf()),
        converter_(convertedOne(adapter, comparison), *comparison.models[comparison.source]) {}

  void check(const Adapter::Target& target, size_t number, const Pair* pair, TargetMerge& result,
             const Work& work) const {
    const AdapterFit::Match& match = fit_.matches[number];
    if (target.obstacle.empty() && match.status != AdapterFit::Status::Fits)
      throw Error("in the base, it is {}", wordsFor(match.status));
    const TensorInfo& info = updateInfoOf(adapter_, target);
    if (!info.caveat.empty() && !target.magnitude) throw Error("its update is {}", info.caveat);
    TensorPtr update = target.magnitude ? doraUpdate(adapter_, target, fit_, match, work.withoutProgress())
                                        : openTensor(info);
    if (!target.isPlainLora() && update->shape() != match.baseShape &&
        update->count() == elementCount(match.baseShape))
      update = reshaped(update, match.baseShape);
    if (fitOfMerged_ && (fit_.base->diffusion() || isOfPiece(match)))
      return checkInPieces(update, match, fitOfMerged_->matches[number], result, work);
    if (!pair || !pair->hasBothSides()) throw Error("the merged model has no such weight");
    checkInPair(target, update, match, *pair, result, work);
  }

  /// Of a tensor that the adapter holds whole. Nothing if it is the base's own.
  std::optional<MergeVerdict> checkReplacement(const TensorInfo& saved, const Pair* pair,
                                               const Work& work) const {
    if (!pair || !pair->hasBothSides())
      throw Error("the adapter replaces this tensor, which was not found in both models");
    const std::array<TensorPtr, 2> sides = pair->inOrderOfSides(pair->open());
    const TensorPtr wanted = asInThePairs(pair->side(kA).tensor->name, openTensor(saved));
    const auto isHeldBy = [&](size_t side) {
      const TensorPtr held = squeezed(sides[side]);
      if (held->shape() != wanted->shape())
        throw Error("the adapter replaces this tensor by one of another shape");
      return measureDifference(*wanted, *held, work).relativeRmse() <=
             3 * usualError(saved, *pair->side(side).tensor).value_or(0);
    };
    const bool wasMerged = isHeldBy(kB);
    if (isHeldBy(kA)) return std::nullopt;
    return wasMerged ? MergeVerdict::Correct : MergeVerdict::NotMerged;
  }

private:
  void checkInPair(const Adapter::Target& target, const TensorPtr& update, const AdapterFit::Match& match,
                   const Pair& pair, TargetMerge& result, const Work& work) const {
    for (const PairSide& side : pair.sides())
      if (!side.tensor->caveat.empty()) throw Error("its weight is {}", side.tensor->caveat);

    std::array<TensorPtr, 2> sides = pair.inOrderOfSides(pair.open());
    const bool adapterIsConverted = adapter_.checkpoint->isGguf();
    for (TensorPtr& side : sides)
      side = squeezed(adapterIsConverted && !pairsAreConverted_ ? converter_.convert(match.baseName, side)
                                                                : side);
    std::vector updates{update};
    // GPT-2 stores these as [inputs, outputs] and others do not. For a square one, only the values tell.
    if (!adapterIsConverted && target.shape.size() == 2 && Tags(target.module).has(Tag::Conv1d))
      updates.push_back(transposed(updates.front()));
    std::vector<UpdateFit> fits;
    for (const TensorPtr& asStored : updates) {
      const TensorPtr added = asInThePairs(target.weightName(), asStored);
      if (sides[kA]->shape() == added->shape() && sides[kB]->shape() == added->shape())
        fits.push_back(fitUpdate(*sides[kA], *sides[kB], *added, work));
    }
    if (fits.empty()) throw Error("the shapes of the three differ");
    judge(std::ranges::min(fits, {}, &UpdateFit::leftover), *pair.side(kA).tensor, *pair.side(kB).tensor,
          result);
  }

  /// Each model's weight is put together as the adapter sees it, whichever layouts the three have.
  static void checkInPieces(const TensorPtr& update, const AdapterFit::Match& base,
                            const AdapterFit::Match& merged, TargetMerge& result, const Work& work) {
    if (merged.status != AdapterFit::Status::Fits)
      throw Error("in the merged model, it is {}", wordsFor(merged.status));
    const std::array tensors{squeezed(base.open()), squeezed(merged.open()), squeezed(update)};
    if (tensors[0]->shape() != tensors[2]->shape() || tensors[1]->shape() != tensors[2]->shape())
      throw Error("the shapes of the three differ");
    judge(fitUpdate(*tensors[0], *tensors[1], *tensors[2], work), *base.pieces.front().tensor,
          *merged.pieces.front().tensor, result);
  }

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
  const AdapterFit& fit_;
  /// Set for a diffusion model, and where a target is a piece of a stored tensor.
  std::optional<AdapterFit> fitOfMerged_;
  bool pairsAreConverted_;
  Converter converter_;
};

class PairsByBaseName {
public:
  explicit PairsByBaseName(const Comparison& comparison) {
    for (const Pair& pair : comparison.pairs) {
      if (!pair.side(kA).tensor) continue;
      pairs_[pair.side(kA).tensor->name] = &pair;
      pairs_.try_emplace(unwrapped(pair.side(kA).tensor->name), &pair);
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
  const bool isAsUsual = pair.status() == PairStatus::Changed && pair.usualError && !pair.suspicion;
  return pair.differs() && !isAsUsual;
}

/// False if one is of a tensor that was not found, so that it may be any of those that differ.
bool listOtherChanges(const Examination& examined, const Adapter& adapter, const PairsByBaseName& pairs,
                      std::set<std::string_view>& targeted, MergeReport& report) {
  bool foundAll = true;
  for (const auto& [name, id] : adapter.otherChanges) {
    const Pair* pair = pairs.find(name);
    foundAll = foundAll && pair != nullptr;
    if (pair) targeted.insert(pair->side(kA).tensor->name);
    const std::string& own = examined.tensor(id).name;
    report.targets.push_back(
        {.module = own,
         .baseName = pair ? pair->side(kA).tensor->name : "",
         .obstacle = fmt::format("what {} does is not followed here", printable(own, 200))});
  }
  return foundAll;
}

int64_t countOtherDifferences(const Comparison& comparison, const std::set<std::string_view>& targeted,
                              const MergeReport& report) {
  double rounding = 0;
  for (const TargetMerge& target : report.targets) rounding = std::max(rounding, target.hiddenRounding);
  const bool changesTiedPair =
      comparison.models[kA]->settings().tiesOutput() && std::ranges::any_of(targeted, isTokenEmbedding);
  return std::ranges::count_if(comparison.pairs, [&](const Pair& pair) {
    const std::string& name = pair.mainSide().tensor->name;
    const bool isOnlyRounded =
        rounding > 0 && pair.difference() && !pair.hasNanOnOneSide() && pair.error() <= 3 * rounding;
    return isSurprising(pair) && !isOnlyRounded && !targeted.contains(name) &&
           (!changesTiedPair || !isOutputHead(name));
  });
}

/// An update of stacked experts changes each of them, and an assembled weight may come from several tensors.
void addPossiblyTargeted(const Adapter& adapter, const AdapterFit& fit,
                         std::set<std::string_view>& targeted) {
  std::set<std::optional<int>> layersOfExperts;
  for (const Adapter::Target& target : adapter.targets)
    if (target.isOfStackedParameter) layersOfExperts.insert(splitAtLayer(target.module).layer);
  const bool hasAssembled = std::ranges::any_of(fit.matches, &AdapterFit::Match::isAssembled);
  if (layersOfExperts.empty() && !hasAssembled) return;
  const LoadedNames loadedNames(fit.base->sideFiles().settings("config.json"));
  for (const TensorInfo& tensor : fit.base->unpacked()->tensors) {
    const SplitName name = splitAtLayer(tensor.name);
    const bool isOfExperts = name.expert || Tags(name.rest).has(Tag::StackedExperts);
    const bool isAssembled = hasAssembled && !name.expert &&
                             std::ranges::any_of(loadedNames.of(tensor.name), &LoadedName::isAssembled);
    if (isAssembled || (isOfExperts && layersOfExperts.contains(name.layer))) targeted.insert(tensor.name);
  }
}

/// The same for two targets only if they change the same values.
std::string placeText(const AdapterFit::Match& match) {
  std::string text = match.baseName;
  for (const Transform& transform : match.pieces.empty() ? Transforms() : match.pieces.front().transforms)
    if (transform.takesPiece()) text += ' ' + transform.text();
  return text;
}

/// An adapter may change Q alone in a weight that also holds K and V. Counts such weights whose rest differs
/// too.
int64_t countChangedRests(const Comparison& comparison, const AdapterFit& fit, const MergeReport& report) {
  // The change that is left, and as much as rounding explains.
  std::map<std::string_view, std::pair<double, double>> rests;
  std::set<std::string_view> unknown;
  for (size_t number = 0; number < fit.matches.size(); ++number) {
    const AdapterFit::Match& match = fit.matches[number];
    const auto& change = report.targets[number].squaredChange;
    if (!change) unknown.insert(match.baseName);
    if (change && match.pieces.size() == 1 && placeText(match) != match.baseName)
      rests[match.baseName].first -= *change;
  }
  for (const Pair& pair : comparison.pairs) {
    const auto rest = pair.hasBothSides() ? rests.find(pair.side(kA).tensor->name) : rests.end();
    if (rest == rests.end() || !pair.difference()) continue;
    const auto squares = static_cast<double>(pair.difference()->squares);
    rest->second.first += squares;
    rest->second.second += 1e-6 * squares + std::pow(3 * pair.usualError.value_or(0), 2) *
                                                static_cast<double>(pair.difference()->referenceSquares);
  }
  return std::ranges::count_if(rests, [&](const auto& rest) {
    return !unknown.contains(rest.first) && rest.second.first > rest.second.second;
  });
}

}  // namespace

MergeReport checkMerge(const Examination& adapter, const AdapterFit& fit, const Comparison& comparison,
                       const Work& work) {
  if (!adapter.adapter) return {};
  const std::vector<Adapter::Target>& targets = adapter.adapter->targets;
  const PairsByBaseName pairs(comparison);

  MergeReport report{.omissions = comparison.omissions,
                     .otherNamedBase = fit.isToNamedBase ? std::nullopt : adapter.namedBase};
  std::vector<int64_t> sizes;
  std::set<std::string_view> targeted;
  std::multiset<std::string> places;
  for (size_t number = 0; number < targets.size(); ++number) {
    report.targets.push_back({targets[number].module, fit.matches[number].baseName});
    sizes.push_back(targets[number].update ? elementCount(targets[number].shape) : 0);
    targeted.insert(fit.matches[number].baseName);
    for (const WeightPiece& piece : fit.matches[number].pieces) targeted.insert(piece.tensor->name);
    places.insert(placeText(fit.matches[number]));
  }
  const MergeChecker checker(adapter, fit, comparison);
  const auto check = [&](size_t number, const Work& part) {
    TargetMerge& result = report.targets[number];
    result.obstacle = errorIn([&] {
      if (fit.matches[number].isAssembled) throw Error("transformers rearranges its weight as it loads");
      if (!result.baseName.empty() && places.count(placeText(fit.matches[number])) > 1)
        throw Error("another target changes the same weight");
      checker.check(targets[number], number, pairs.find(result.baseName), result, part);
    });
  };
  runInBatches(sizes, work, check, [](size_t /*number*/) {});

  for (const auto& [name, id] : adapter.adapter->replacements) {
    const Pair* pair = pairs.find(name);
    TargetMerge result{name, pair ? pair->side(kA).tensor->name : ""};
    if (pair && targeted.contains(result.baseName)) continue;
    std::optional<MergeVerdict> verdict = MergeVerdict::Unclear;
    result.obstacle = errorIn([&, saved = id] {
      verdict = checker.checkReplacement(adapter.tensor(saved), pair, work.withoutProgress());
    });
    if (!verdict) continue;
    if (pair) targeted.insert(pair->side(kA).tensor->name);
    result.verdict = *verdict;
    report.targets.push_back(std::move(result));
  }
  addPossiblyTargeted(*adapter.adapter, fit, targeted);
  report.otherDifferences =
      listOtherChanges(adapter, *adapter.adapter, pairs, targeted, report)
          ? countOtherDifferences(comparison, targeted, report) + countChangedRests(comparison, fit, report)
          : 0;
  return report;
}

}  // namespace loupe
