#include "model/answers/compare/settings/remaining_keys.h"

#include "model/answers/compare/settings/harmless.h"
#include "model/base/text/text.h"
#include "model/meaning/families/config_class.h"
#include "model/meaning/families/llama_cpp_keys.h"

namespace loupe {
namespace {

constexpr std::string_view kInTextConfig = "text_config.";

class SourceKeys {
public:
  SourceKeys(const JsonTree& config, ConvertedParts parts, SideFileDifferences& found)
      : config_(config), class_(ConfigClass::ofTextModel(config)), parts_(parts), found_(found) {}

  void run() {
    for (const auto& [path, value] : settingLeaves(config_))
      if (const std::string item = sideKey("config.json", path); !found_.ledger.has(item))
        found_.ledger.settle(item, outcomeOf(path, value));
  }

private:
  /// Beside a text model's own object, the keys at the top are of what joins the parts.
  bool isOfTextModel(std::string_view path) const {
    if (!config_["text_config"].items.empty()) return path.starts_with(kInTextConfig);
    const std::string_view first = split(path, '.').front();
    return first == path || !first.ends_with("_config");
  }

  Outcome outcomeOf(std::string_view path, const MetadataValue& value) {
    const std::string_view key = path.substr(path.starts_with(kInTextConfig) ? kInTextConfig.size() : 0);
    for (const std::string_view section : {"keys", "keys of a source", "sizes that are worked out"})
      if (std::optional<Outcome> harmless = harmlessBy(section, key)) return *std::move(harmless);
    const bool isOfText = isOfTextModel(path);
    if (!(isOfText ? parts_.hasTextModel : parts_.hasProjector))
      return Outcome::harmless("it is of a part that is converted to a file of its own");
    if (!isOfText) return Outcome::unchecked("no rule says what becomes of it in a projector");
    if (class_.ignores(key) || class_.hasNoUseFor(key))
      return Outcome::harmless("transformers does not read it");
    if (!parts_.isFamilyKnown) return Outcome::unchecked("the family is not known");
    return outcomeInKnownFamily(key, value);
  }

  Outcome outcomeInKnownFamily(std::string_view key, const MetadataValue& value) {
    const ConfigClass::Effect effect = class_.effectOf(key);
    if (effect == ConfigClass::Effect::OtherTensors) return Outcome::kept();
    const SettingValue usual = class_.defaultOf(key);
    // Null asks a class to work the value out, as if the key were absent.
    if (!usual.isDefault() && value.index() == 0) return Outcome::kept();
    if (usual.isDefault() && meanTheSame(usual.value, value, SettingsReader::LlamaCpp))
      return Outcome::kept();
    if (effect != ConfigClass::Effect::OtherOutput || !usual.isDefault())
      return Outcome::unchecked("no rule says what becomes of it in a GGUF");

    const std::string name = printable(key, 100);
    found_.add(
        std::string(key), codes::kSettingChanged, Severity::Error, "a GGUF cannot carry " + name,
        fmt::format("{} is {} in config.json, but llama.cpp runs the model as if it were {}. The two will "
                    "not give the same output",
                    name, summaryText(value, 60), summaryText(usual.value, 60)));
    return Outcome::changed();
  }

  const JsonTree& config_;
  ConfigClass class_;
  ConvertedParts parts_;
  SideFileDifferences& found_;
};

/// Empty if the key does not start with that name.
std::string_view afterArchitecture(const Checkpoint& gguf, std::string_view key) {
  const std::string prefix = architectureOf(gguf) + '.';
  return key.starts_with(prefix) ? key.substr(prefix.size()) : "";
}

bool hasRedundantValue(const Sizes& sizes, std::string_view name, const MetadataValue& value) {
  const SettingValue absent = ggufSetting(Checkpoint(), name);
  if (absent.isDefault() && meanTheSame(absent.value, value, SettingsReader::LlamaCpp)) return true;
  for (const Facts::Row& row : facts("llama_cpp", "redundant values").rows()) {
    if (row.front() != name) continue;
    const std::optional<double> number = statedNumber(value);
    if (!number) return lowerCase(summaryText(value, 20)) == row.back();
    const std::optional<Quantity> implied = sizes.evaluate(row.back());
    return implied && implied->number == *number;
  }
  return false;
}

}  // namespace

void settleKeysOfSource(const JsonTree& config, ConvertedParts parts, SideFileDifferences& found) {
  SourceKeys(config, parts, found).run();
}

std::optional<Outcome> idleKeyOf(const Checkpoint& gguf, const std::string& key) {
  if (std::optional<Outcome> harmless = harmlessBy("keys", key)) return harmless;
  if (LlamaCppKeys(architectureOf(gguf)).ignores(key))
    return Outcome::harmless("llama.cpp does not read it for this architecture");
  const std::string_view group = split(key, '.').front();
  const bool isInKnownGroup = facts("llama_cpp", "groups of keys").lists(group);
  const bool isSetting = key == "general.architecture" || key.starts_with("general.sampling.");
  if (group == "general" && !isSetting) return Outcome::harmless("it only describes the model");
  if (afterArchitecture(gguf, key).empty() && !isInKnownGroup)
    return Outcome::harmless("llama.cpp does not read it");
  return std::nullopt;
}

std::optional<Outcome> needlessKeyOf(const Checkpoint& gguf, const Sizes& sizes, const std::string& key) {
  if (std::optional<Outcome> idle = idleKeyOf(gguf, key)) return idle;
  const std::string_view name = afterArchitecture(gguf, key);
  const MetadataValue* value = gguf.findMetadata(key);
  if (value && hasRedundantValue(sizes, name, *value))
    return Outcome::harmless("it has the value that llama.cpp takes anyway");
  return harmlessBy("keys of a GGUF", name.empty() ? key : name);
}

void settleKeysOfGguf(const Checkpoint& gguf, const Sizes& sizes, std::string_view whyUnchecked,
                      Ledger& ledger) {
  for (const MetadataEntry& entry : gguf.metadata) {
    if (ledger.has(entry.key) || isComparedWithTokenizer(entry.key)) continue;
    if (entry.key == "general.architecture") {
      ledger.settle(entry.key, Outcome::kept());
      continue;
    }
    ledger.settle(
        entry.key,
        needlessKeyOf(gguf, sizes, entry.key).value_or(Outcome::unchecked(std::string(whyUnchecked))));
  }
}

}  // namespace loupe
