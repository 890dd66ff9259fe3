#include "model/meaning/families/setting_value.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/families/config_class.h"
#include "model/meaning/families/defaults.h"
#include "model/meaning/families/llama_cpp_keys.h"
#include "model/meaning/side_files/side_files.h"

namespace loupe {
namespace {

using Origin = SettingValue::Origin;

constexpr std::string_view kTextConfig = "text_config";

/// Null if there is no such key. A number in the path picks an item of a list.
const JsonTree* nodeAt(const JsonTree& root, std::string_view path) {
  const JsonTree* node = &root;
  for (const std::string_view part : split(path, '.')) {
    const auto number = node->kind == JsonTree::Kind::List ? parseNumber<size_t>(part) : std::nullopt;
    if (number && *number < node->items.size()) {
      node = &node->items[*number];
      continue;
    }
    if (std::ranges::count(node->items, part, &JsonTree::key) == 0) return nullptr;
    node = &(*node)[part];
  }
  return node;
}

SettingValue statedAt(const JsonTree& root, std::string_view path) {
  constexpr std::string_view kLength = ".length";
  if (path.ends_with(kLength)) {
    const std::string_view ofList = path.substr(0, path.size() - kLength.size());
    if (const JsonTree* list = nodeAt(root, ofList); list && list->kind == JsonTree::Kind::List)
      return {Origin::Stated, std::string(ofList), Scalar(std::ssize(list->items))};
  }
  const JsonTree* node = nodeAt(root, path);
  if (!node) return {.key = std::string(path)};
  return {Origin::Stated, std::string(path), settingValueOf(*node)};
}

/// At any depth. Older configs spell the RoPE base in such ways as "global_rope_theta".
bool mentionsKey(const JsonTree& tree, std::string_view key) {
  return std::ranges::any_of(tree.items, [&](const JsonTree& item) {
    const bool isIt = key == "rope_theta" ? item.key.ends_with(key) : item.key == key;
    return isIt || mentionsKey(item, key);
  });
}

/// A class's own RoPE scaling holds only if the config has none, in either spelling.
bool replacesDefaultScaling(const JsonTree& model, std::string_view key) {
  const bool hasScaling = !model["rope_parameters"].items.empty() || !model["rope_scaling"].items.empty();
  return hasScaling && key.starts_with("rope_parameters.");
}

const Facts* factsOf(const JsonTree& model) {
  return findFacts("transformers", lowerCase(model["model_type"].text()));
}

/// The class around a text model may give it other defaults than its own.
SettingValue defaultOfTextModel(const JsonTree& config, std::string_view key) {
  const Facts* ofOuterClass = factsOf(config);
  if (!ofOuterClass) return {.key = std::string(key)};
  SettingValue imposed = Defaults(ofOuterClass).find(fmt::format("{}.{}", kTextConfig, key));
  imposed.key = key;
  return imposed.isDefault() ? imposed : Defaults(factsOf(config[kTextConfig])).find(key);
}

/// `model` is the config itself, or its text model's.
SettingValue settingOfModel(const JsonTree& config, const JsonTree& model, std::string_view path) {
  SettingValue stated = statedAt(model, path);
  // A model that brings its own config class has defaults that only running its code would show.
  if (stated.isStated() || bringsOwnClass(config)) return stated;

  const Defaults defaults(factsOf(model));
  const std::vector<std::string_view> names = defaults.namesOf(path);
  for (const std::string_view name : names)
    if (SettingValue underAlias = statedAt(model, name); underAlias.isStated()) return underAlias;
  // Classes move keys into nested objects and down to their text models, so such a value may be the one in
  // force.
  const auto isStatedElsewhere = [&](std::string_view name) {
    return mentionsKey(model, name) || nodeAt(config, name) != nullptr || replacesDefaultScaling(model, name);
  };
  if (std::ranges::any_of(names, isStatedElsewhere)) return stated;
  return &model == &config ? defaults.find(names.front()) : defaultOfTextModel(config, names.front());
}

SettingValue underTextConfig(const JsonTree& config, std::string_view path) {
  SettingValue setting = settingOfModel(config, config[kTextConfig], path);
  setting.key = fmt::format("{}.{}", kTextConfig, setting.key);
  return setting;
}

}  // namespace

SettingValue configSetting(const JsonTree& config, std::string_view path) {
  const bool isOfTextModel =
      path.starts_with(kTextConfig) && path.substr(kTextConfig.size()).starts_with('.');
  return isOfTextModel ? underTextConfig(config, path.substr(kTextConfig.size() + 1))
                       : settingOfModel(config, config, path);
}

SettingValue textModelSetting(const JsonTree& config, std::string_view path, UnreadKeys unread) {
  if (unread == UnreadKeys::AreAbsent && ConfigClass::ofTextModel(config).ignores(path)) {
    const bool isOfOuterClass =
        !config[kTextConfig].items.empty() && !ConfigClass(config, config).ignores(path);
    return isOfOuterClass ? statedAt(config, path) : SettingValue{.key = std::string(path), .isRead = false};
  }
  if (config[kTextConfig]["model_type"].text().empty()) return configSetting(config, path);
  SettingValue setting = underTextConfig(config, path);
  // A path may also lead to another part of the model, such as "vision_config.depth".
  const bool mayStartAtTop = setting.value.index() == 0 && path.find('.') != std::string_view::npos;
  return mayStartAtTop ? statedAt(config, path) : setting;
}

SettingValue peftSetting(const JsonTree& config, std::string_view key) {
  if (SettingValue stated = statedAt(config, key); stated.isStated()) return stated;
  return Defaults(findFacts("peft", lowerCase(config["peft_type"].text()))).find(key);
}

SettingValue generationSetting(const JsonTree& ofGeneration, const JsonTree& config, std::string_view key) {
  const bool hasOwnFile = ofGeneration.kind == JsonTree::Kind::Object;
  SettingValue stated = hasOwnFile ? statedAt(ofGeneration, key) : statedAt(config, key);
  if (stated.value.index() != 0) return stated;
  return Defaults(&facts("models", "defaults of generate")).find(key);
}

SettingValue ggufSetting(const Checkpoint& gguf, std::string_view key, UnreadKeys unread) {
  const std::string_view ending = split(key, '.').back();
  const std::optional<int64_t> item = parseNumber<int64_t>(ending);
  const bool asksOfList = (item || ending == "length") && ending != key;
  if (asksOfList) key.remove_suffix(ending.size() + 1);
  const std::string architecture = architectureOf(gguf);
  const std::string name = fullGgufKey(architecture, key);

  const bool isRead = unread == UnreadKeys::Count || !LlamaCppKeys(architecture).ignores(name);
  const MetadataValue* value = isRead ? gguf.findMetadata(name) : nullptr;
  if (!value) {
    SettingValue byDefault = Defaults(&facts("llama_cpp", "defaults")).find(key);
    byDefault.key = name;
    byDefault.isRead = isRead;
    return byDefault;
  }
  if (!asksOfList) return {Origin::Stated, name, *value};
  const auto* list = std::get_if<MetadataArrayPtr>(value);
  if (!list || item >= (*list)->size() || item.value_or(0) < 0) return {.key = name};
  return {Origin::Stated, name, item ? (*list)->at(*item) : Scalar((*list)->size())};
}

std::string architectureOf(const Checkpoint& checkpoint) {
  const auto* name = std::get_if<std::string>(checkpoint.findMetadata("general.architecture"));
  return name ? lowerCase(*name) : "";
}

}  // namespace loupe
