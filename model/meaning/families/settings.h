#pragma once

#include "model/meaning/families/family.h"

namespace loupe {

/// The sizes that the program itself asks for.
enum class Size : uint8_t {
  Layers,
  PredictionLayers,
  Hidden,
  FeedForward,
  Heads,
  KeyValueHeads,
  KeySize,
  Experts,
  Vocabulary
};

struct StatedSize {
  int64_t value = 0;
  /// The key that states it, or the keys that it follows from.
  std::string source;
  bool isDefault = false;
};

/// What a loader makes of config.json or of the GGUF keys: what they state, and else its own defaults.
class Settings {
public:
  /// The family must be the checkpoint's own, and outlive this.
  Settings(const Checkpoint& checkpoint, const Family& family);

  const Family& family() const { return family_; }
  bool isGguf() const { return family_.sizes.gguf != nullptr; }
  /// "config.json" or "the metadata"
  std::string_view origin() const { return isGguf() ? "the metadata" : "config.json"; }
  /// As the model names itself. Empty if it does not.
  const std::string& modelType() const { return modelType_; }

  /// By its name in config.json, or in a GGUF without the architecture's name.
  SettingValue operator[](std::string_view key) const;
  /// Under one set of names for both.
  std::optional<StatedSize> size(Size which) const;
  bool variesByLayer() const { return variesByLayer_; }
  std::optional<int64_t> paddingToken() const { return paddingToken_; }
  /// Whether the config is of a language model whose output weight is not its embedding.
  bool needsOwnOutput() const;
  bool tiesOutput() const;
  /// Whether the config names a class that generates text.
  bool writesText() const;
  bool isQuantised() const;
  /// For each size that config.json gives as something that is no whole number.
  std::vector<Finding> unusableSizes() const;

private:
  /// At its top level. Null for a GGUF.
  const JsonTree& inConfig(std::string_view key) const;
  /// Nothing if that is not known.
  std::optional<bool> tieSetting() const;

  const Family& family_;
  std::string modelType_;
  bool variesByLayer_ = false;
  std::optional<int64_t> paddingToken_;
};

}  // namespace loupe
