#include "model/answers/mix/mix.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/results/learnt.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/base/io/download_context.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using Fitted = TensorMix::Kind;

/// A share that may be off by more than this is not known, and one that is off by less is the same.
constexpr double kShareTolerance = 0.05;

/// Real weights cost a dtype up to three times its usual error. For the coarsest that would let anything
/// pass.
double limitFor(double rounding) {
  constexpr double kMostAddedError = 0.25;
  return std::min(3 * rounding, rounding + kMostAddedError);
}

/// A merge may have been saved in a narrow float, and widened or quantised later.
double roundingOfTarget(const TensorInfo& info, const Tensor& values, const Work& work) {
  constexpr int64_t kSampleValues = 4096;
  constexpr double kFloatArithmetic = 1e-7;
  if (info.hasScales()) return std::hypot(assumedRoundingOf(info), assumedRoundingOf({.dtype = DType::BF16}));
  const Region sample = values.tiling(kSampleValues).tile(0);
  std::vector<float> first(valueCount(sample));
  values.reader(work.stop)->read(sample, first);
  return std::max({assumedRoundingOf(info), roundingShownBy(first), kFloatArithmetic});
}

/// Rounding to a float's grid pulls a mix of near values towards the larger share, and a quantised parent's
/// noise passes for a difference. Both mislead unless the parents are well apart.
double leastDistanceOfParents(const MixPiece& piece, double ofTarget) {
  constexpr double kRoundingsApart = 5;
  double rounding =
      piece.sides.back().tensor->hasScales() ? assumedRoundingOf({.dtype = DType::BF16}) : ofTarget;
  for (const PairSide& parent : std::span(piece.sides).first(piece.sides.size() - 1))
    if (parent.tensor->hasScales()) rounding = std::max(rounding, assumedRoundingOf(*parent.tensor));
  return kRoundingsApart * rounding;
}

void fitPiece(const MixPiece& piece, TensorMix& mix, const Work& work) {
  const std::vector<TensorPtr> tensors = piece.open();
  if (tensors.back()->count() == 0) {
    mix.kind = Fitted::Explained;
    return;
  }
  if (std::ranges::any_of(tensors,
                          [](const TensorPtr& each) { return each->layout().kind == ValueKind::Complex; }))
    throw Error("its values are complex");
  const double ofTarget = roundingOfTarget(*mix.side.tensor, *tensors.back(), work);
  // Sums in floats are twice as fast, and fine enough beside the rounding of BF16.
  const Precision precision = ofTarget > 1e-3 ? Precision::Floats : Precision::Doubles;
  const MixProducts products = productsOf(tensors, precision, work);
  if (!std::ranges::all_of(products.sums, [](double sum) { return std::isfinite(sum); }))
    throw Error("a model has NaN, Inf or huge values there");
  mix.products = products;
  mix.fit = fitShares(products, precision);

  // A merge in a narrow float rounds each term too.
  mix.rounding = ofTarget;
  for (size_t parent = 0; parent < mix.fit.shares.size(); ++parent) {
    const double share = std::min(std::abs(mix.fit.shares[parent]), 2.0);
    const TensorInfo& tensor = *piece.sides[parent].tensor;
    const double ofParent = assumedRoundingOf(tensor);
    mix.rounding =
        std::hypot(mix.rounding, share * (tensor.hasScales() ? ofParent : std::min(ofParent, ofTarget)));
  }
  // Zeros are a sum with shares of 0, but no merge.
  const bool isWiped = mix.fit.targetSquares == 0 && products.sums.front() > 0;
  const bool isRounding = mix.fit.leftover() <= limitFor(mix.rounding) + mix.fit.resolution;
  mix.kind = isRounding && !isWiped ? Fitted::Explained : Fitted::Unexplained;
  mix.areParentsTooAlike = mix.fit.parentDistance < leastDistanceOfParents(piece, ofTarget) ||
                           (isRounding && mix.fit.standardError > kShareTolerance);
}

bool differsFrom(const std::vector<double>& overall, const ShareFit& fit) {
  constexpr double kStandardErrors = 6;
  const double tolerance = std::max(kShareTolerance, kStandardErrors * fit.standardError);
  return !std::ranges::equal(overall, fit.shares,
                             [&](double a, double b) { return std::abs(a - b) <= tolerance; });
}

double medianOf(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return numbers.empty() ? 0 : numbers[numbers.size() / 2];
}

void summarise(Mix& mix) {
  // Real weights cost a dtype up to about 1.3 times what noise does.
  constexpr double kMostTypicalExcess = 1.6;
  MixProducts all;
  double leftSquares = 0;
  double apartSquares = 0;
  std::vector<double> excesses;
  std::vector<double> unseenChanges;
  for (const TensorMix& tensor : mix.tensors) {
    const bool isSoundBuffer = tensor.kind == Fitted::Explained && !holdsLearntValues(*tensor.side.tensor);
    if (tensor.products.values == 0 || isSoundBuffer) continue;
    all.merge(tensor.products);
    leftSquares += tensor.fit.leftSquares;
    if (!tensor.areParentsTooAlike) apartSquares += tensor.fit.targetSquares;
    if (tensor.side.tensor->shape.size() < 2) continue;
    const double leftover = tensor.fit.leftover();
    excesses.push_back(leftover / (tensor.rounding + tensor.fit.resolution));
    unseenChanges.push_back(
        std::sqrt(std::max(std::pow(limitFor(tensor.rounding), 2) - leftover * leftover, 0.0)));
  }
  if (all.values == 0) return;
  const ShareFit overall = fitShares(all, Precision::Floats);
  mix.shares = overall.shares;
  mix.leftover = leftSquares > 0 ? std::sqrt(leftSquares / overall.targetSquares) : 0;
  mix.areParentsTooAlike = apartSquares == 0;
  mix.isLeftoverHigh = medianOf(excesses) > kMostTypicalExcess;
  mix.unseenChange = medianOf(unseenChanges);
  for (TensorMix& tensor : mix.tensors)
    tensor.hasOwnShares = !tensor.areParentsTooAlike && differsFrom(mix.shares, tensor.fit);
}

}  // namespace

int64_t Mix::countOf(TensorMix::Kind kind) const {
  return std::ranges::count(tensors, kind, &TensorMix::kind);
}

bool Mix::isExplained() const {
  return !shares.empty() && !isLeftoverHigh && countOf(Fitted::Explained) == std::ssize(tensors);
}

bool Mix::isUniform() const {
  return std::ranges::none_of(tensors, &TensorMix::hasOwnShares);
}

Mix findMix(const ModelPtr& target, std::span<const ModelPtr> parents, const Work& work) {
  if (parents.size() < 2 || parents.size() > kMostParents)
    throw Error("a mix has from 2 to {} parents, not {}", kMostParents, parents.size());
  std::vector<ModelPtr> models(parents.begin(), parents.end());
  models.push_back(target);
  const MixPieces found = findMixPieces(models, work.withoutProgress());
  int64_t missing = 0;
  for (const CheckpointPtr& each : found.checkpoints)
    missing += missingBytesOf(*each, pointersTo(each->tensors));
  DownloadContext::announce(missing);

  Mix mix{.checkpoints = found.checkpoints};
  std::vector<int64_t> sizes;
  for (const MixPiece& piece : found.pieces) {
    mix.tensors.push_back({piece.sides.back()});
    sizes.push_back(piece.sides.back().tensor->fault ? 0 : elementCount(piece.sides.back().shape()));
  }
  const auto fit = [&](size_t number, const Work& part) {
    TensorMix& tensor = mix.tensors[number];
    tensor.obstacle = errorIn([&] { fitPiece(found.pieces[number], tensor, part); });
  };
  runInBatches(sizes, work, fit, [](size_t /*number*/) {});
  for (const TensorInfo* tensor : found.unmatched)
    mix.tensors.push_back({.side = {tensor}, .obstacle = "a parent has no such tensor"});
  summarise(mix);
  return mix;
}

std::optional<std::vector<double>> sharesOf(std::span<const TensorMix* const> tensors) {
  MixProducts all;
  for (const TensorMix* tensor : tensors)
    if (!tensor->areParentsTooAlike) all.merge(tensor->products);
  return all.values > 0 ? std::optional(fitShares(all, Precision::Floats).shares) : std::nullopt;
}

}  // namespace loupe
