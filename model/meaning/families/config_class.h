#pragma once

#include "model/meaning/families/defaults.h"

namespace loupe {

/// Whether the config names a class in the model's own code, which only running that code would show.
bool bringsOwnClass(const JsonTree& config);

/// Whether the model class that the config names passes over a tensor of that name.
bool isDroppedOnLoading(const JsonTree& config, std::string_view tensor);

/// Whether that class keeps the tensor's module in floats, whatever a quantisation's settings say.
bool isNeverQuantised(const JsonTree& config, std::string_view tensor);

/// What is known of the class in transformers that reads a config, or one object within it. Keys are dotted
/// paths from there.
class ConfigClass {
public:
  /// What another value for a key does, as resources/facts/make_effects.py has measured it.
  enum class Effect : uint8_t { Unknown, OtherTensors, OtherOutput, None };

  static ConfigClass ofTextModel(const JsonTree& config);
  /// `part` is the config itself, or an object in it that has a `model_type`.
  ConfigClass(const JsonTree& config, const JsonTree& part);

  /// Whether what it takes for an absent key is known, where it does not work that out.
  bool hasKnownDefaults() const { return isKnown_ && !hasOwnCode_; }
  /// Whether it is known not to take the key.
  bool ignores(std::string_view key) const;
  /// Whether it takes the key, but the model's code never reads it.
  bool hasNoUseFor(std::string_view key) const;
  Effect effectOf(std::string_view key) const;
  SettingValue defaultOf(std::string_view key) const;

private:
  ConfigClass(const JsonTree& config, const std::string& modelType);

  bool isKnown_;
  bool hasOwnCode_;
  Defaults defaults_;
  const Facts* effects_;
};

}  // namespace loupe
