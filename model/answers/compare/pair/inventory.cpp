#include "model/answers/compare/pair/inventory.h"

#include <algorithm>

#include "model/meaning/names/names.h"

namespace loupe {
namespace {

constexpr int64_t kNoExpert = -1;

/// The transforms up to the last that takes a piece.
Transforms selectionOf(const PairSide& side) {
  const auto last =
      std::find_if(side.transforms.rbegin(), side.transforms.rend(), std::mem_fn(&Transform::takesPiece));
  return {side.transforms.begin(), last.base()};
}

std::string selectionText(const Transforms& selection) {
  std::string text;
  for (const Transform& transform : selection) text += transform.text();
  return text;
}

std::pair<int64_t, Region> placeOf(const PairSide& side) {
  std::pair place{kNoExpert, wholeRegion(side.tensor->shape)};
  Shape shape = side.tensor->shape;
  for (const Transform& transform : side.transforms) {
    if (const auto positions = transform.positionsIn(shape)) {
      Range& range = place.second[positions->axis + place.second.size() - shape.size()];
      range = {range.start + positions->at(0), positions->count};
    }
    shape = shapeAfter({transform}, shape);
  }
  if (side.transforms.front().kind == Transform::Kind::Expert) place.first = side.transforms.front().whole(0);
  return place;
}

bool overlap(const Region& a, const Region& b) {
  return std::ranges::equal(a, b, [](const Range& x, const Range& y) {
    return x.start < y.start + y.count && y.start < x.start + x.count;
  });
}

}  // namespace

Inventory::Inventory(const Checkpoint& checkpoint) : checkpoint_(checkpoint) {
  constexpr size_t kMostNamesakes = 64;
  for (const TensorInfo& tensor : checkpoint.tensors)
    if (auto& namesakes = byBareName_[unwrapped(tensor.name)]; namesakes.size() < kMostNamesakes)
      namesakes.push_back(&tensor);
}

int64_t Inventory::valuesLeft(const TensorInfo& tensor) const {
  const auto use = uses_.find(&tensor);
  return std::max<int64_t>(tensor.count() - (use == uses_.end() ? 0 : use->second.values), 0);
}

std::optional<std::pair<int64_t, int64_t>> Inventory::expertsLeft(const TensorInfo& stack) const {
  const Use& use = uses_.at(&stack);
  if (use.places.empty() || use.places.contains(kNoExpert) ||
      use.values != std::ssize(use.places) * (stack.count() / stack.shape.front()))
    return std::nullopt;
  int64_t first = 0;
  while (use.places.contains(first)) ++first;
  return {{first, stack.shape.front() - std::ssize(use.places)}};
}

std::vector<const TensorInfo*> Inventory::named(std::string_view name) const {
  const auto found = byBareName_.find(unwrapped(name));
  if (found == byBareName_.end()) return {};
  std::vector<const TensorInfo*> tensors = found->second;
  if (tensors.size() > 1)
    std::ranges::stable_partition(tensors, [&](const TensorInfo* tensor) { return tensor->name == name; });
  return tensors;
}

bool Inventory::isFree(const PairSide& side) const {
  const auto found = uses_.find(side.tensor);
  if (found == uses_.end()) return true;
  const Use& use = found->second;
  const Transforms selection = selectionOf(side);
  if (selection.empty() || valuesLeft(*side.tensor) == 0) return false;
  if (!selection.front().isOfPartner())
    return use.places.empty() && !use.pieces.contains(selectionText(selection));
  const auto [expert, region] = placeOf(side);
  const auto isClear = [&region](const auto& range) {
    return std::none_of(range.first, range.second,
                        [&](const auto& place) { return overlap(place.second, region); });
  };
  if (expert == kNoExpert)
    return use.pieces.empty() && isClear(std::pair{use.places.begin(), use.places.end()});
  return use.pieces.empty() && isClear(use.places.equal_range(expert)) &&
         isClear(use.places.equal_range(kNoExpert));
}

void Inventory::take(const PairSide& side) {
  Use& use = uses_[side.tensor];
  const Transforms selection = selectionOf(side);
  use.values += selection.empty() || side.tensor->count() == 0
                    ? side.tensor->count()
                    : elementCount(shapeAfter(selection, side.tensor->shape));
  if (selection.empty()) return;
  if (selection.front().isOfPartner())
    use.places.insert(placeOf(side));
  else
    use.pieces.insert(selectionText(selection));
}

}  // namespace loupe
