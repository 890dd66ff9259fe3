#pragma once

#include "model/base/json/json_tree.h"
#include "model/base/tensor/checkpoint.h"

/// One setting as its loader takes it. The defaults are in resources/facts.
namespace loupe {

struct SettingValue {
  enum class Origin : uint8_t { Unknown, Stated, Default };

  Origin origin = Origin::Unknown;
  /// In full, and as the file spells it if it is stated.
  std::string key;
  /// It is empty if it is unknown, or stated as null.
  MetadataValue value;

  bool isStated() const { return origin == Origin::Stated; }
  bool isDefault() const { return origin == Origin::Default; }
};

/// As transformers takes a dotted path of config.json.
SettingValue configSetting(const JsonTree& config, std::string_view path);
/// The same for the text model, whose keys may stand under `text_config`.
SettingValue textModelSetting(const JsonTree& config, std::string_view path);
/// As PEFT takes a key of adapter_config.json.
SettingValue peftSetting(const JsonTree& config, std::string_view key);
/// As llama.cpp takes a key, which is given without the architecture's name. With ".length" after it, it
/// gives the length of a list.
SettingValue ggufSetting(const Checkpoint& gguf, std::string_view key);

/// Of `general.architecture`, in lower case. Empty if there is none.
std::string architectureOf(const Checkpoint& checkpoint);

}  // namespace loupe
