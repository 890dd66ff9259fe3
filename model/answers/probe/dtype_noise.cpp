#include "model/answers/probe/dtype_noise.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/results/usual_error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr double kNoiseOfBf16 = 0.002;

/// transformers runs in F32, and only the order of its sums varies. llama.cpp rounds what it multiplies by a
/// weight to that weight's type, or to 8 bits, and looks GELU up in F16. Any other engine is taken to do
/// likewise.
double roundingOfEngine(const Engine& engine, const TensorInfo& weight) {
  if (engine.isTransformers()) return 1e-5;
  if (weight.hasScales()) return 0.01;
  return weight.dtype == DType::BF16 ? kNoiseOfBf16 : 4e-4;
}

struct MeanSquare {
  double sum = 0;
  int count = 0;

  void add(double value) {
    sum += value * value;
    ++count;
  }
  double root() const { return count == 0 ? 0 : std::sqrt(sum / count); }
};

std::optional<DType> plainDtypeOfEmbedding(const Model& model) {
  const Checkpoint& checkpoint = *model.unpacked();
  for (const TensorId id : checkpoint.allTensors()) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    if (model.roles().kindOf(id) == ModuleKind::TokenEmbedding && !traitsOf(tensor.dtype).hasBlocks())
      return tensor.dtype;
  }
  return std::nullopt;
}

/// Weights in the `exact` dtype cost only what the engine rounds.
DtypeNoise noiseOf(const Model& model, const Engine& engine, std::optional<DType> exact) {
  constexpr int kMostLayers = 10'000;
  const Checkpoint& checkpoint = *model.unpacked();
  DtypeNoise noise;
  double coarsest = 0;
  std::optional<double> embedding;
  std::optional<double> head;
  std::vector<MeanSquare> layers;
  for (const TensorId id : checkpoint.allTensors()) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    const Role role = model.roles()[id];
    if (tensor.shape.size() < 2 || role.tags.has(Tag::SideTower, Tag::Mask, Tag::PositionIds)) continue;
    const std::optional<double> ofDtype =
        tensor.dtype == exact && !tensor.recipe ? 0 : roundingErrorOf(tensor);
    if (!ofDtype) noise.unknownDtype = tensor.typeText();
    const double cost = std::hypot(ofDtype.value_or(0), roundingOfEngine(engine, tensor));
    coarsest = std::max(coarsest, cost);
    if (role.isTokenEmbedding()) embedding = std::max(embedding.value_or(0), cost);
    if (role.isOutputHead()) head = cost;
    if (const auto layer = role.name.layer; layer && *layer < kMostLayers) {
      layers.resize(std::max<size_t>(layers.size(), *layer + 1));
      layers[*layer].add(cost);
    }
  }
  noise.embedding = embedding.value_or(coarsest);
  noise.head = head.value_or(noise.embedding);
  for (const MeanSquare& layer : layers) noise.layers.push_back(layer.root());
  return noise;
}

}  // namespace

DtypeNoise DtypeNoise::between(const ModelRun& run, const ModelRun& reference) {
  // A conversion that has copied the embedding exactly has done so with the other weights of that dtype.
  constexpr double kExact = 1e-6;
  const double ofEmbedding = run.errors.embedding.value_or(HUGE_VAL);
  const bool isExactCopy = ofEmbedding < kExact && run.engine != reference.engine;
  const auto noiseOfSide = [&](const ModelRun& side) {
    return noiseOf(*side.model, side.engine, isExactCopy ? plainDtypeOfEmbedding(*side.model) : std::nullopt);
  };
  const DtypeNoise own = noiseOfSide(run);
  const DtypeNoise other = noiseOfSide(reference);

  // A file in F16 or F32 is often made by way of BF16, which then shows in its embedding.
  const double least = ofEmbedding <= kNoiseOfBf16 ? ofEmbedding : 0;
  const auto together = [&](double first, double second) {
    return std::max(std::hypot(first, second), least);
  };
  DtypeNoise both{.embedding = together(own.embedding, other.embedding),
                  .head = together(own.head, other.head),
                  .unknownDtype = own.unknownDtype.empty() ? other.unknownDtype : own.unknownDtype};
  both.layers.resize(std::max(own.layers.size(), other.layers.size()));
  for (size_t layer = 0; layer < both.layers.size(); ++layer)
    both.layers[layer] = together(own.ofLayer(layer), other.ofLayer(layer));
  return both;
}

double DtypeNoise::largest() const {
  return std::max({embedding, head, ofLayer(layers.size())});
}

double DtypeNoise::ofLayer(size_t layer) const {
  if (layer < layers.size()) return layers[layer];
  return layers.empty() ? embedding : std::ranges::max(layers);
}

}  // namespace loupe
