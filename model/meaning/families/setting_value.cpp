#include "model/meaning/families/setting_value.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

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
  const JsonTree* node = nodeAt(root, path);
  if (!node) return {.key = std::string(path)};
  if (node->kind != JsonTree::Kind::List) return {Origin::Stated, std::string(path), node->flat()};
  std::vector<MetadataValue> items(node->items.size());
  std::ranges::transform(node->items, items.begin(), &JsonTree::flat);
  return {Origin::Stated, std::string(path), makeMetadataArray(std::move(items))};
}

/// At any depth. Older configs spell the RoPE base in such ways as "global_rope_theta".
bool mentionsKey(const JsonTree& tree, std::string_view key) {
  return std::ranges::any_of(tree.items, [&](const JsonTree& item) {
    const bool isIt = key == "rope_theta" ? item.key.ends_with(key) : item.key == key;
    return isIt || mentionsKey(item, key);
  });
}

MetadataValue valueOfWord(std::string_view word) {
  if (word == "true" || word == "false") return word == "true";
  if (const auto whole = parseNumber<int64_t>(word)) return Scalar(*whole);
  if (const auto real = parseNumber<double>(word)) return Scalar(*real);
  return std::string(word);
}

/// A section of rows "KEY DEFAULT" and "ALIAS = KEY".
class Defaults {
public:
  /// Null stands for a loader whose defaults are not known.
  explicit Defaults(const Facts* section) {
    if (section) rows_ = section->rows();
  }

  /// All the names under which the loader takes it, its own first.
  std::vector<std::string_view> namesOf(std::string_view key) const {
    for (const Facts::Row& row : rows_)
      if (isAlias(row) && row.front() == key) key = row.back();
    std::vector names{key};
    for (const Facts::Row& row : rows_)
      if (isAlias(row) && row.back() == key) names.push_back(row.front());
    return names;
  }

  SettingValue find(std::string_view key) const {
    for (const Facts::Row& row : rows_)
      if (!isAlias(row) && row.front() == key)
        return {Origin::Default, std::string(key), valueOfWord(row.back())};
    return {.key = std::string(key)};
  }

private:
  static bool isAlias(const Facts::Row& row) { return row.size() == 3; }

  std::span<const Facts::Row> rows_;
};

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
  if (stated.isStated() || !config["auto_map"]["AutoConfig"].text().empty()) return stated;

  const Defaults defaults(factsOf(model));
  const std::vector<std::string_view> names = defaults.namesOf(path);
  for (const std::string_view name : names)
    if (SettingValue underAlias = statedAt(model, name); underAlias.isStated()) return underAlias;
  // Classes move keys into nested objects and down to their text models, so such a value may be the one in
  // force.
  const auto isStatedElsewhere = [&](std::string_view name) {
    return mentionsKey(model, name) || nodeAt(config, name) != nullptr;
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

SettingValue textModelSetting(const JsonTree& config, std::string_view path) {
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

SettingValue ggufSetting(const Checkpoint& gguf, std::string_view key) {
  constexpr std::string_view kLength = ".length";
  const bool wantsLength = key.ends_with(kLength);
  if (wantsLength) key.remove_suffix(kLength.size());
  const std::string name =
      key.starts_with("tokenizer.") ? std::string(key) : fmt::format("{}.{}", architectureOf(gguf), key);

  const MetadataValue* value = gguf.findMetadata(name);
  if (!value) {
    SettingValue byDefault = Defaults(&facts("llama_cpp", "defaults")).find(key);
    byDefault.key = name;
    return byDefault;
  }
  const auto* list = std::get_if<MetadataArrayPtr>(value);
  return {Origin::Stated, name, wantsLength && list ? Scalar((*list)->size()) : *value};
}

std::string architectureOf(const Checkpoint& checkpoint) {
  const auto* name = std::get_if<std::string>(checkpoint.findMetadata("general.architecture"));
  return name ? lowerCase(*name) : "";
}

}  // namespace loupe
