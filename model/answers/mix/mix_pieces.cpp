#include "model/answers/mix/mix_pieces.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/answers/compare/pair/pairing.h"
#include "model/base/text/text.h"
#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

/// By the tensor of B, which is the model that all others are paired with.
using PairsByTensor = std::map<const TensorInfo*, std::vector<const Pair*>>;

PairsByTensor pairsByTensorOf(const Comparison& comparison) {
  PairsByTensor pairs;
  for (const Pair& pair : comparison.pairs)
    if (pair.hasBothSides()) pairs[pair.side(kB).tensor].push_back(&pair);
  return pairs;
}

bool areSameSteps(const Transforms& a, const Transforms& b) {
  return std::ranges::equal(a, b, {}, &Transform::text, &Transform::text);
}

/// What A has for this part of B's tensor. Its tensor is null if A has nothing.
PairSide partnerOf(const PairSide& part, std::span<const Pair* const> pairs) {
  for (const Pair* pair : pairs) {
    if (areSameSteps(pair->side(kB).transforms, part.transforms)) return pair->side(kA);
    if (!pair->side(kB).transforms.empty()) continue;
    // A has the whole tensor, so the same steps take the same part.
    PairSide partner = pair->side(kA);
    partner.transforms.insert(partner.transforms.end(), part.transforms.begin(), part.transforms.end());
    return partner;
  }
  return {};
}

/// A piece for each part into which any other model cuts the hub's tensor.
void addPiecesOf(const TensorInfo& tensor, size_t hub, std::vector<PairsByTensor>& byModel,
                 std::vector<MixPiece>& pieces) {
  const auto partCount = [&](PairsByTensor& pairs) { return pairs[&tensor].size(); };
  for (const Pair* pair : (*std::ranges::max_element(byModel, {}, partCount))[&tensor]) {
    MixPiece piece;
    for (size_t model = 0; model < byModel.size(); ++model)
      piece.sides.push_back(model == hub ? pair->side(kB)
                                         : partnerOf(pair->side(kB), byModel[model][&tensor]));
    pieces.push_back(std::move(piece));
  }
}

}  // namespace

std::vector<TensorPtr> MixPiece::open() const {
  std::vector<TensorPtr> tensors(sides.size());
  std::ranges::transform(sides, tensors.begin(), [](const PairSide& side) { return squeezed(side.open()); });
  const Shape wanted = tensors.back()->shape();
  for (TensorPtr& tensor : tensors) {
    const Shape& shape = tensor->shape();
    if (shape == wanted) continue;
    // Merging cuts off the tokens that only some parents have.
    const bool hasMoreRows =
        shape.size() == 2 && wanted.size() == 2 && shape[1] == wanted[1] && shape[0] > wanted[0];
    if (!hasMoreRows)
      throw Error("its shape is {}, and a parent's is {}", bracketed(wanted), bracketed(shape));
    tensor = cutOut(tensor, wholeRegion(wanted), [](size_t /*axis*/) { return true; });
  }
  return tensors;
}

MixPieces findMixPieces(std::span<const ModelPtr> models, const Work& work) {
  // Rules lead to a GGUF's layout and not back, so any GGUF is the hub that the others are paired with.
  const size_t target = models.size() - 1;
  size_t hub = target;
  for (size_t model = 0; model < models.size(); ++model)
    if (models[model]->stored()->isGguf()) hub = model;

  MixPieces found;
  std::vector<Comparison> comparisons(models.size());
  std::vector<PairsByTensor> byModel(models.size());
  for (size_t model = 0; model < models.size(); ++model) {
    found.checkpoints.push_back(models[model]->unpacked());
    if (model == hub) continue;
    comparisons[model] = pairWeights({models[model], models[hub]}, {.unpacks = true}, work);
    byModel[model] = pairsByTensorOf(comparisons[model]);
  }
  for (const TensorInfo& tensor : found.checkpoints[hub]->tensors)
    addPiecesOf(tensor, hub, byModel, found.pieces);

  std::set<const TensorInfo*> unmatched;
  std::erase_if(found.pieces, [&](const MixPiece& piece) {
    const bool hasGap = std::ranges::count(piece.sides, nullptr, &PairSide::tensor) > 0;
    if (hasGap) unmatched.insert(piece.sides.back().tensor);
    return hasGap;
  });
  for (size_t model = 0; model < models.size(); ++model) {
    if (hub != target && model != target) continue;
    for (const Pair& pair : comparisons[model].pairs)
      if (!pair.hasBothSides() && pair.differs()) unmatched.insert(pair.side(hub == target ? kB : kA).tensor);
  }
  unmatched.erase(nullptr);
  found.unmatched.assign(unmatched.begin(), unmatched.end());
  std::ranges::stable_sort(found.pieces, naturalLess, [](const MixPiece& piece) -> const auto& {
    return piece.sides.back().tensor->name;
  });
  return found;
}

}  // namespace loupe
