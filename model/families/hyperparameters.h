#pragma once

#include "model/side_files/side_files.h"
#include "model/tensor/checkpoint.h"

namespace loupe {

enum class Size : uint8_t {
  Layers,
  Hidden,
  FeedForward,
  Heads,
  KeyValueHeads,
  KeySize,
  ValueSize,
  Experts,
  ExpertFeedForward,
  SharedFeedForward,
  Positions,
  TokenTypes,
  Vocabulary,
};

struct StatedSize {
  int64_t value = 0;
  /// The key that states it, or the keys that it follows from.
  std::string source;
};

/// What changes a model's output, but no shape.
enum class Constant : uint8_t { RopeBase, NormEpsilon };

struct StatedConstant {
  Scalar value;  ///< rounded to F32, as GGUF stores it
  std::string source;
};

/// What config.json or the GGUF keys say of a model, under one set of names.
class Hyperparameters {
public:
  Hyperparameters(const Checkpoint& checkpoint, const JsonTree& config);

  bool isGguf() const { return isGguf_; }
  /// "config.json" or "the metadata"
  std::string_view origin() const { return isGguf_ ? "the metadata" : "config.json"; }
  /// As the model names itself. Empty if it does not.
  const std::string& modelType() const { return modelType_; }
  /// GGUF's name for the family. Empty unless its shapes are known.
  const std::string& architecture() const { return architecture_; }

  /// GGUF may state a size for each layer.
  std::optional<StatedSize> size(Size which, int layer = 0) const;
  bool variesByLayer() const;
  std::optional<StatedConstant> constant(Constant which) const;
  std::optional<int64_t> paddingToken() const { return paddingToken_; }
  /// Whether the config is of a language model whose output weight is not its embedding.
  bool needsOwnOutput() const;
  bool tiesOutput() const;
  bool isQuantised() const;
  /// For each size that config.json gives as something that is no whole number.
  std::vector<Finding> unusableSizes() const;

private:
  /// Null if there is none.
  const MetadataValue& setting(std::string_view name) const;
  std::optional<StatedSize> stated(Size which, int layer) const;
  std::optional<StatedSize> implied(Size which, int layer) const;

  bool isGguf_ = false;
  Settings settings_;
  /// Of the keys that hold the sizes.
  std::string prefix_;
  std::string modelType_;
  std::string sizedType_;
  std::string architecture_;
  std::optional<int64_t> paddingToken_;
};

}  // namespace loupe
