#include "model/meaning/families/settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// In the order of Size, as resources/families/parts/sizes.map defines them.
constexpr auto kSizeNames =
    std::to_array<std::string_view>({"layers", "prediction_layers", "hidden", "feed_forward", "heads",
                                     "kv_heads", "head_size", "experts", "vocabulary"});

}  // namespace

Settings::Settings(const Checkpoint& checkpoint, const Family& family)
    : family_(family), modelType_(isGguf() ? architectureOf(checkpoint) : "") {
  for (const std::string_view key : {"model_type", "architecture", "_class_name"})
    if (modelType_.empty()) modelType_ = lowerCase(inConfig(key).text());
  if (const auto* name = std::get_if<std::string>(checkpoint.findMetadata("modelspec.architecture"));
      name && modelType_.empty())
    modelType_ = lowerCase(*name);
  const auto padding = family.sizes.find("padding_token");
  paddingToken_ = statedWhole(padding && padding->word.empty() ? Scalar(padding->number)
                                                               : inConfig("pad_token_id").value);
  // A size that the first layer lacks is stated as 0.
  for (const std::string_view key :
       {"feed_forward_length", "attention.head_count", "attention.head_count_kv"})
    variesByLayer_ =
        variesByLayer_ || (isGguf() && std::holds_alternative<MetadataArrayPtr>((*this)[key].value));
}

SettingValue Settings::operator[](std::string_view key) const {
  if (isGguf()) return ggufSetting(*family_.sizes.gguf, key);
  return family_.sizes.config ? textModelSetting(*family_.sizes.config, key) : SettingValue();
}

const JsonTree& Settings::inConfig(std::string_view key) const {
  static const JsonTree kNone;
  return (family_.sizes.config ? *family_.sizes.config : kNone)[key];
}

std::vector<Finding> Settings::unusableSizes() const {
  if (isGguf() || !family_.isKnown()) return {};
  std::set<std::string> keys;
  for (const Definition& each : family_.sizes.definitions)
    if (each.kind == Definition::Kind::Size || std::ranges::count(kSizeNames, each.name) > 0)
      for (const std::string_view key : split(each.inConfig, '|')) keys.emplace(key);
  std::vector<Finding> findings;
  for (const std::string& key : keys) {
    const auto [origin, name, value, isRead] = (*this)[key];
    if (!statedWhole(value) && !std::holds_alternative<std::monostate>(value) &&
        !std::holds_alternative<MetadataArrayPtr>(value))
      findings.push_back(badSideFile(name + " in config.json",
                                     fmt::format("'{}' is no whole number", summaryText(value, 40))));
  }
  return findings;
}

std::optional<StatedSize> Settings::size(Size which) const {
  const auto size = family_.sizes.find(kSizeNames[static_cast<size_t>(which)]);
  const int64_t value = size ? statedWhole(Scalar(size->number)).value_or(0) : 0;
  return size && value > 0 && value <= (1 << 28)
             ? std::optional(StatedSize{value, size->source, !size->isStated})
             : std::nullopt;
}

std::optional<bool> Settings::tieSetting() const {
  // The outermost class ties the weights, so this key is not the text model's.
  if (isGguf() || !family_.sizes.config) return std::nullopt;
  const SettingValue tie = configSetting(*family_.sizes.config, "tie_word_embeddings");
  // An encoder has no output to tie, and a class with several parts may leave the tie to its text model.
  return tie.isDefault() && !writesText() ? std::nullopt : statedFlag(tie.value);
}

bool Settings::needsOwnOutput() const {
  return tieSetting() == false && writesText();
}

bool Settings::tiesOutput() const {
  const auto inFamily = family_.sizes.find("ties_output");
  return tieSetting().value_or(inFamily && inFamily->number != 0);
}

bool Settings::writesText() const {
  return facts("models", "classes that write text")
      .matches(summaryText(inConfig("architectures").flat(), 200));
}

bool Settings::isQuantised() const {
  return inConfig("quantization_config")["quant_method"].value.index() != 0 ||
         inConfig("quantization")["bits"].value.index() != 0;
}

}  // namespace loupe
