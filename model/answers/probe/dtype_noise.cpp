#include "model/answers/probe/dtype_noise.h"

#include "model/answers/compare/results/usual_error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// transformers runs in F32, and only the order of its sums varies. llama.cpp rounds what it multiplies by a
/// weight to that weight's type, or to 8 bits, and looks GELU up in F16. Any other engine is taken to do
/// likewise.
double roundingOfEngine(const Engine& engine, const TensorInfo& weight) {
  if (engine.isTransformers()) return 1e-5;
  if (traitsOf(weight.dtype).hasBlocks() || weight.isPackedWeight()) return 0.01;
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

}  // namespace

DtypeNoise DtypeNoise::of(const Model& model, const Engine& engine) {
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
    const std::optional<double> ofDtype = roundingErrorOf(tensor);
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

DtypeNoise DtypeNoise::with(const DtypeNoise& other) const {
  DtypeNoise both{.embedding = std::hypot(embedding, other.embedding),
                  .head = std::hypot(head, other.head),
                  .unknownDtype = unknownDtype.empty() ? other.unknownDtype : unknownDtype};
  both.layers.resize(std::max(layers.size(), other.layers.size()));
  for (size_t layer = 0; layer < both.layers.size(); ++layer)
    both.layers[layer] = std::hypot(ofLayer(layer), other.ofLayer(layer));
  return both;
}

DtypeNoise DtypeNoise::atLeast(double least) const {
  DtypeNoise raised = *this;
  for (double* part : {&raised.embedding, &raised.head}) *part = std::max(*part, least);
  for (double& layer : raised.layers) layer = std::max(layer, least);
  return raised;
}

double DtypeNoise::ofLayer(size_t layer) const {
  if (layer < layers.size()) return layers[layer];
  return layers.empty() ? embedding : std::ranges::max(layers);
}

}  // namespace loupe
