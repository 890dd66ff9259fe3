#pragma once

#include <cstdint>

#include "model/meaning/names/names.h"

/// What a tensor is, by the conventions in resources/facts/names.txt. That file explains the kinds and the
/// tags.
namespace loupe {

enum class ModuleKind : uint8_t {
  Other,
  TokenEmbedding,
  OutputHead,
  AttentionNorm,
  Query,
  Key,
  Value,
  QueryKeyValue,
  AttentionOutput,
  FeedForwardNorm,
  Router,
  Gate,
  Up,
  GateUp,
  Down,
  Norm,
};

/// Whether it is one of the matrices of that part of a layer.
constexpr bool isOfAttention(ModuleKind kind) {
  return kind >= ModuleKind::Query && kind <= ModuleKind::AttentionOutput;
}
constexpr bool isOfFeedForward(ModuleKind kind) {
  return kind >= ModuleKind::Router && kind <= ModuleKind::Down;
}

enum class Tag : uint8_t {
  Parameter,
  Weight,
  Bias,
  Gain,
  Matrix,
  StackedExperts,
  Embedding,
  DecoderEmbedding,
  PositionIds,
  RelativePositions,
  RotaryTable,
  Conv1d,
  BatchNorm,
  BatchNormVariance,
  Mask,
  AttentionScores,
  Bound,
  OptimizerState,
  RunningStatistic,
  OftenZero,
  Bookkeeping,
  SkippedInFirstLayer,
  TextEncoder,
  SideTower,
  PredictionLayer,
  SharedByLayers,
  QuantiserScale,
  FromFormula,
};

class Tags {
public:
  explicit Tags(std::string_view name);

  /// Whether it has any of them.
  template <class... More>
  bool has(Tag tag, More... more) const {
    return (bits_ & (bitOf(tag) | ... | bitOf(more))) != 0;
  }

private:
  static uint32_t bitOf(Tag tag) { return 1U << static_cast<unsigned>(tag); }

  uint32_t bits_ = 0;
};

/// Of the module that a weight or a bias belongs to.
ModuleKind moduleKindOf(std::string_view tensorName);

struct Role {
  SplitName name;
  ModuleKind kind = ModuleKind::Other;
  Tags tags;
  /// Whether the model scales by 1 + weight, so that an untrained one is all zero.
  bool isStoredLessOne = false;

  bool isTokenEmbedding() const { return kind == ModuleKind::TokenEmbedding && tags.has(Tag::Weight); }
  bool isOutputHead() const { return kind == ModuleKind::OutputHead && tags.has(Tag::Weight); }
};

/// For a name with no model at hand. `Model::roles` also knows what the family says.
bool isTokenEmbedding(std::string_view name);
bool isOutputHead(std::string_view name);

}  // namespace loupe
