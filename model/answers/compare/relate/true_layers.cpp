#include "model/answers/compare/relate/true_layers.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/pair/matcher.h"
#include "model/answers/compare/relate/matrices.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

/// Two layers of one model have a cosine near 0, and a layer and its trained form one near 1.
constexpr double kLeastCosineOfOneLayer = 0.5;

std::optional<int> layerOf(const TensorInfo* tensor) {
  return tensor ? splitAtLayer(tensor->name).layer : std::nullopt;
}

/// One side's tensors in a stack.
class StackSide {
public:
  void add(const TensorInfo& tensor) {
    const SplitName name = splitAtLayer(tensor.name);
    layers_[name.layer.value_or(0)].emplace(placeOf(tensor), &tensor);
  }

  /// What follows the layer's number.
  static std::string_view placeOf(const TensorInfo& tensor) {
    const std::string_view name = tensor.name;
    return name.substr(numbersIn(name).front().end);
  }

  /// The same tensor and transforms in another layer. Its tensor is null if that layer has no such one.
  PairSide movedTo(int layer, const PairSide& side) const {
    const auto& tensors = layers_.at(layer);
    const auto found = tensors.find(placeOf(*side.tensor));
    const bool fits = found != tensors.end() && found->second->shape == side.tensor->shape;
    return {fits ? found->second : nullptr, side.transforms};
  }

  std::vector<int> layers() const {
    std::vector<int> numbers(layers_.size());
    std::ranges::transform(layers_, numbers.begin(), [](const auto& layer) { return layer.first; });
    return numbers;
  }

private:
  std::map<int, std::map<std::string_view, const TensorInfo*>> layers_;
};

/// The layers of one stack on both sides, and how a layer of A is paired with one of B.
class Stack {
public:
  Stack(const Comparison& comparison, const std::array<std::string_view, 2>& prefixes)
      : comparison_(comparison), prefixes_(prefixes) {
    for (const size_t side : {kA, kB})
      for (const TensorInfo& tensor : comparison.checkpoints[side]->tensors)
        if (holds(side, &tensor)) sides_[side].add(tensor);
    std::set<std::string> seen;
    for (const Pair& pair : comparison.pairs) {
      if (!holds(kA, pair.side(kA).tensor) || !holds(kB, pair.side(kB).tensor)) continue;
      if (isMatrix(pair)) countLikeness(pair);
      if (seen.insert(patternOf(pair)).second) patterns_.push_back(pair);
    }
  }

  bool holds(size_t side, const TensorInfo* tensor) const {
    return layerOf(tensor) && splitAtLayer(tensor->name).prefix == prefixes_[side];
  }

  /// Nothing if each layer is where it was, or if none is found at all.
  std::optional<LayerOrigins> findOrigins(const Work& work) {
    LayerOrigins found{std::string(splitAtLayer(patterns_.front().side(kA).tensor->name).stack),
                       sides_[kA].layers(), sides_[kB].layers()};
    bool isInPlace = true;
    std::optional<int> previous;
    for (const int layer : found.layersOfB) {
      const bool hasStayed = likeness_[layer] > 0 && found.layersOfA == found.layersOfB;
      previous = hasStayed ? layer : originOf(layer, previous.value_or(-1) + 1, work);
      found.origins.push_back(previous);
      isInPlace = isInPlace && previous.value_or(layer) == layer;
    }
    const bool isAnyFound =
        std::ranges::any_of(found.origins, [](std::optional<int> origin) { return origin.has_value(); });
    if (!isAnyFound || (isInPlace && found.layersOfA == found.layersOfB)) return std::nullopt;
    return found;
  }

  std::vector<Pair> pairsOf(int layerOfA, int layerOfB) const {
    std::vector<Pair> pairs;
    for (const Pair& pattern : patterns_) {
      std::array sides{sides_[kA].movedTo(layerOfA, pattern.side(kA)),
                       sides_[kB].movedTo(layerOfB, pattern.side(kB))};
      if (!sides[kA].tensor || !sides[kB].tensor) continue;
      Match match = matchOf(sides[comparison_.source], sides[comparison_.converted()], comparison_);
      match.pairedBy = pattern.pairedBy;
      pairs.push_back({std::move(match)});
    }
    return pairs;
  }

private:
  static std::string patternOf(const Pair& pair) {
    std::string text;
    for (const PairSide& side : pair.sides()) {
      text += fmt::format("{} {}\n", StackSide::placeOf(*side.tensor), bracketed(side.tensor->shape));
      for (const Transform& step : side.transforms) text += step.text();
    }
    return text;
  }

  void countLikeness(const Pair& pair) {
    const std::optional<int> layer = layerOf(pair.side(kB).tensor);
    const bool isAlike = layer == layerOf(pair.side(kA).tensor) &&
                         pair.difference()->cosine().value_or(1) > kLeastCosineOfOneLayer;
    likeness_[layer.value_or(0)] += isAlike ? 1 : -1;
  }

  /// A few rows, of length 1 together. It is empty if the layer has no such tensor.
  const Matrix& fingerprintOf(size_t side, int layer, size_t pattern, const Work& work) {
    constexpr int64_t kRows = 8;
    constexpr int64_t kColumns = 256;
    const auto [found, isNew] = fingerprints_.try_emplace({side, layer, pattern});
    if (!isNew) return found->second;
    const PairSide moved = sides_[side].movedTo(layer, patterns_[pattern].side(side));
    if (!moved.tensor || moved.tensor->fault) return found->second;
    const TensorPtr matrix = asMatrix(moved.open(), *patterns_[pattern].converted.tensor);
    const Shape& shape = matrix->shape();
    return found->second = readMatrix(*matrix, spreadOver(shape[0], kRows), startOf(shape[1], kColumns), work)
                               .normalized();
  }

  /// The mean cosine of a few weights. A layer that was added with a zero output still has the others.
  double likenessOf(int layerOfA, int layerOfB, const Work& work) {
    constexpr int kMostWeights = 4;
    double sum = 0;
    int count = 0;
    for (size_t pattern = 0; pattern < patterns_.size() && count < kMostWeights; ++pattern) {
      if (patterns_[pattern].kind != Match::Kind::SameShape || !isMatrix(patterns_[pattern])) continue;
      const Matrix& ofB = fingerprintOf(kB, layerOfB, pattern, work);
      if (ofB.isZero()) continue;
      const Matrix& ofA = fingerprintOf(kA, layerOfA, pattern, work);
      if (ofA.size() == ofB.size()) sum += ofA.cwiseProduct(ofB).sum();
      ++count;
    }
    return count == 0 ? 0 : sum / count;
  }

  /// If A has equal layers, the expected one wins.
  std::optional<int> originOf(int layerOfB, int expected, const Work& work) {
    constexpr double kTieBreak = 1e-9;
    std::optional<int> best;
    double highest = kLeastCosineOfOneLayer;
    for (const int layerOfA : sides_[kA].layers()) {
      const double likeness = likenessOf(layerOfA, layerOfB, work) + (layerOfA == expected ? kTieBreak : 0);
      if (likeness <= highest) continue;
      highest = likeness;
      best = layerOfA;
    }
    return best;
  }

  const Comparison& comparison_;
  std::array<std::string_view, 2> prefixes_;
  std::array<StackSide, 2> sides_;
  /// One pair of each kind that a layer may have.
  std::vector<Pair> patterns_;
  /// By layer: how many more of its matrices are like their namesakes than are not.
  std::map<int, int> likeness_;
  std::map<std::tuple<size_t, int, size_t>, Matrix> fingerprints_;
};

/// What precedes the layer's number in A and in B, for each stack that has pairs.
std::set<std::array<std::string_view, 2>> stacksOf(const Comparison& comparison) {
  std::set<std::array<std::string_view, 2>> stacks;
  for (const Pair& pair : comparison.pairs) {
    if (!isMatrix(pair)) continue;
    const SplitName a = splitAtLayer(pair.side(kA).tensor->name);
    const SplitName b = splitAtLayer(pair.side(kB).tensor->name);
    if (a.layer && b.layer) stacks.insert({a.prefix, b.prefix});
  }
  return stacks;
}

/// Each of the stack's tensors that is in no pair gets one of its own.
void addUnpaired(Comparison& comparison, const Stack& stack, const LayerOrigins& found) {
  std::set<const TensorInfo*> paired;
  for (const Pair& pair : comparison.pairs) paired.insert({pair.source.tensor, pair.converted.tensor});
  const auto hasPartner = [&](size_t side, int layer) {
    if (side == kA) return std::ranges::count(found.origins, layer) > 0;
    return found.origins[std::ranges::find(found.layersOfB, layer) - found.layersOfB.begin()].has_value();
  };
  for (const size_t side : {kA, kB}) {
    for (const TensorInfo& tensor : comparison.checkpoints[side]->tensors) {
      if (!stack.holds(side, &tensor) || paired.contains(&tensor)) continue;
      Pair& alone = comparison.pairs.emplace_back();
      (side == comparison.source ? alone.source : alone.converted).tensor = &tensor;
      alone.sourceSide = comparison.source;
      alone.kind = Match::Kind::Unpaired;
      if (!hasPartner(side, layerOf(&tensor).value_or(0)))
        alone.alteration = Alteration{Alteration::Kind::LayerOnOneSide};
    }
  }
}

void pairAgain(Comparison& comparison, const Stack& stack, const LayerOrigins& found) {
  std::set<int> inPlace;
  std::vector<Pair> fresh;
  for (size_t position = 0; position < found.origins.size(); ++position) {
    const int layer = found.layersOfB[position];
    const std::optional<int> origin = found.origins[position];
    if (origin == layer)
      inPlace.insert(layer);
    else if (origin)
      std::ranges::move(stack.pairsOf(*origin, layer), std::back_inserter(fresh));
  }
  std::erase_if(comparison.pairs, [&](const Pair& pair) {
    const auto hasMoved = [&](size_t side) {
      const TensorInfo* tensor = pair.side(side).tensor;
      return stack.holds(side, tensor) && !inPlace.contains(layerOf(tensor).value_or(0));
    };
    return pair.kind != Match::Kind::Explained && (hasMoved(kA) || hasMoved(kB));
  });
  std::ranges::move(fresh, std::back_inserter(comparison.pairs));
  addUnpaired(comparison, stack, found);
}

}  // namespace

std::vector<LayerOrigins> followTrueLayers(Comparison& comparison, const Work& work) {
  std::vector<LayerOrigins> moved;
  for (const auto& prefixes : stacksOf(comparison)) {
    Stack stack(comparison, prefixes);
    std::optional<LayerOrigins> found = stack.findOrigins(work);
    if (!found) continue;
    pairAgain(comparison, stack, *found);
    moved.push_back(*std::move(found));
  }
  if (moved.empty()) return moved;
  comparison.sortPairs();
  measureAndJudge(comparison, work);
  return moved;
}

}  // namespace loupe
