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
  /// False if it was passed over, since its loader has no use for it.
  bool isRead = true;

  bool isStated() const { return origin == Origin::Stated; }
  bool isDefault() const { return origin == Origin::Default; }
};

/// What becomes of a key that a file states, but that its loader is known never to read.
enum class UnreadKeys : uint8_t { Count, AreAbsent };

/// As transformers takes a dotted path of config.json.
SettingValue configSetting(const JsonTree& config, std::string_view path);
/// The same for the text model, whose keys may stand under `text_config`.
SettingValue textModelSetting(const JsonTree& config, std::string_view path,
                              UnreadKeys unread = UnreadKeys::Count);
/// As PEFT takes a key of adapter_config.json.
SettingValue peftSetting(const JsonTree& config, std::string_view key);
/// As generate() takes a key, from generation_config.json or, with no such file, from config.json.
SettingValue generationSetting(const JsonTree& ofGeneration, const JsonTree& config, std::string_view key);
/// As llama.cpp takes a key, which is given without the architecture's name. With ".length" after it, it
/// gives the length of a list, and with a number that item.
SettingValue ggufSetting(const Checkpoint& gguf, std::string_view key, UnreadKeys unread = UnreadKeys::Count);

/// Of `general.architecture`, in lower case. Empty if there is none.
std::string architectureOf(const Checkpoint& checkpoint);

}  // namespace loupe
