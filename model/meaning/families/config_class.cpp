#include "model/meaning/families/config_class.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {
namespace {

std::string typeOf(const JsonTree& model) {
  return lowerCase(model["model_type"].text());
}

/// Older configs of a model with several parts have the text model's keys at the top.
std::string typeOfTextModel(const JsonTree& config) {
  if (std::string stated = typeOf(config["text_config"]); !stated.empty()) return stated;
  const SettingValue usual =
      Defaults(findFacts("transformers", typeOf(config))).find("text_config.model_type");
  return usual.isDefault() ? summaryText(usual.value, 100) : typeOf(config);
}

bool isListedForClass(std::string_view section, const JsonTree& config, std::string_view tensor) {
  const std::vector<JsonTree>& classes = config["architectures"].items;
  if (classes.empty() || !config["auto_map"].items.empty()) return false;
  for (const Facts::Row& row : facts("unloaded", section).rows()) {
    if (row.front() != classes.front().text()) continue;
    const std::vector<Facts::Row> patterns(1, Facts::Row(row.begin() + 1, row.end()));
    return Facts(patterns).matches(tensor);
  }
  return false;
}

}  // namespace

bool bringsOwnClass(const JsonTree& config) {
  return !config["auto_map"]["AutoConfig"].text().empty();
}

bool isDroppedOnLoading(const JsonTree& config, std::string_view tensor) {
  return isListedForClass("dropped", config, tensor);
}

bool isNeverQuantised(const JsonTree& config, std::string_view tensor) {
  return isListedForClass("never quantised", config, tensor);
}

ConfigClass ConfigClass::ofTextModel(const JsonTree& config) {
  return {config, typeOfTextModel(config)};
}

ConfigClass::ConfigClass(const JsonTree& config, const JsonTree& part) : ConfigClass(config, typeOf(part)) {}

ConfigClass::ConfigClass(const JsonTree& config, const std::string& modelType)
    : isKnown_(findFacts("transformers", modelType) != nullptr),
      hasOwnCode_(!config["auto_map"].items.empty()),
      defaults_(findFacts("transformers", modelType)),
      effects_(findFacts("effects", modelType)) {}

bool ConfigClass::ignores(std::string_view key) const {
  const std::string_view first = split(key, '.').front();
  // A part's config has a class of its own.
  if (!hasKnownDefaults() || (first != key && first.ends_with("_config"))) return false;
  // Only a class that asks for it turns just a part of each head.
  if (key.ends_with("partial_rotary_factor")) return !defaults_.lists("partial_rotary_factor");
  if (facts("models", "keys that any class reads").lists(first)) return false;
  return !defaults_.lists(first);
}

bool ConfigClass::hasNoUseFor(std::string_view key) const {
  return !hasOwnCode_ && effectOf(key) == Effect::None &&
         !facts("models", "keys that any class reads").lists(key);
}

ConfigClass::Effect ConfigClass::effectOf(std::string_view key) const {
  if (!effects_) return Effect::Unknown;
  const std::string_view ownName = defaults_.namesOf(key).front();
  for (const auto& [word, effect] : {std::pair{"tensors", Effect::OtherTensors},
                                     {"output", Effect::OtherOutput},
                                     {"unused", Effect::None}})
    if (std::ranges::count(effects_->rowOf(word), ownName) > 0) return effect;
  return Effect::Unknown;
}

SettingValue ConfigClass::defaultOf(std::string_view key) const {
  return defaults_.find(defaults_.namesOf(key).front());
}

}  // namespace loupe
