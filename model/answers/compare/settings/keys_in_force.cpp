#include "model/answers/compare/settings/keys_in_force.h"

#include <set>

#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr std::string_view kConfigOfAdapter = "adapter_config.json";

/// Whether null is a value of this key that switches a feature off. For most keys it only asks the class to
/// work the value out.
bool isSwitchedOffByNull(std::string_view key, const Model& model) {
  for (const Facts::Row& row : facts("models", "switched off by null").rows()) {
    if (row.front() != split(key, '.').back()) continue;
    const bool hasOwnSwitch = row.size() > 1;
    return !hasOwnSwitch || statedFlag(model.settings()[row.back()].value) != false;
  }
  return false;
}

MetadataValue asClassTakesIt(std::string_view key, const MetadataValue& stated, const JsonTree& config) {
  if (const auto* list = std::get_if<MetadataArrayPtr>(&stated);
      list && facts("models", "sets of modules").lists(key)) {
    std::set<std::string> names;
    for (int64_t item = 0; item < (*list)->size(); ++item) names.insert(summaryText((*list)->at(item), 1000));
    return makeMetadataArray({names.begin(), names.end()});
  }
  for (const Facts::Row& row : facts("models", "rewritten on loading").rows())
    if (row[0] == config["model_type"].text() && row[1] == key && row[2] == summaryText(stated, 100))
      return std::holds_alternative<bool>(stated) ? MetadataValue(row[3] == "true") : std::string(row[3]);
  return stated;
}

std::optional<MetadataValue> valueOfAbsentKey(const MetadataDifference& key, const JsonTree& file) {
  SettingValue setting =
      key.file == kConfigOfAdapter ? peftSetting(file, key.key) : configSetting(file, key.key);
  // A part such as a vision tower has the defaults of its own class.
  const auto [owner, ownKey] = ownerOf(file, key.key);
  const bool isOfOtherPart = ownKey != key.key && !key.key.starts_with("text_config.");
  if (isOfOtherPart && owner.hasKnownDefaults()) setting = owner.defaultOf(ownKey);
  return setting.origin == SettingValue::Origin::Unknown ? std::nullopt : std::optional(setting.value);
}

bool isNullAValue(const MetadataDifference& key, const Model& model) {
  if (key.file == kConfigOfAdapter || isSwitchedOffByNull(key.key, model)) return true;
  const auto [owner, ownKey] = ownerOf(model.sideFiles().settings(key.file), key.key);
  const SettingValue usual = owner.defaultOf(ownKey);
  return usual.isDefault() && usual.value.index() == 0;
}

}  // namespace

KeyOfClass ownerOf(const JsonTree& config, const std::string& path) {
  const size_t dot = path.find('.');
  const JsonTree& part = config[path.substr(0, dot)];
  if (dot != std::string::npos && !part["model_type"].text().empty())
    return {{config, part}, path.substr(dot + 1)};
  const bool isFlat = config["text_config"].items.empty();
  const ConfigClass outer(config, config);
  // Older configs of a model with several parts have the text model's keys at the top.
  return {isFlat && outer.ignores(path) ? ConfigClass::ofTextModel(config) : outer, path};
}

std::optional<MetadataValue> valueInForce(const MetadataDifference& key, const Model& model, size_t side) {
  const JsonTree& file = model.sideFiles().settings(key.file);
  const std::shared_ptr<const MetadataValue>& stated = key.values[side];
  if (!stated) return valueOfAbsentKey(key, file);
  if (stated->index() != 0) return asClassTakesIt(key.key, *stated, file);
  return isNullAValue(key, model) ? std::optional(*stated) : std::nullopt;
}

bool isOfRope(std::string_view path) {
  return containsAny(path, "rope_scaling rope_parameters");
}

std::map<std::string, FlatSettings::value_type> ropeKeysOf(const JsonTree& config) {
  std::map<std::string, FlatSettings::value_type> keys;
  for (const auto& leaf : settingLeaves(config)) {
    if (!isOfRope(leaf.first) || leaf.second.index() == 0) continue;
    std::vector<std::string> parts;
    for (const std::string_view part : split(leaf.first, '.'))
      if (part != "full_attention") parts.emplace_back(part == "rope_scaling" ? "rope_parameters" : part);
    if (parts.back() == "type") parts.back() = "rope_type";
    keys.emplace(joined(parts, "."), leaf);
  }
  return keys;
}

}  // namespace loupe
