#include "model/answers/memory/cache_rules.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr std::string_view kCacheFacts = "caches";

std::string architectureInLlamaCpp(const Settings& settings) {
  if (settings.modelType().empty()) throw Error("the model names no architecture");
  if (settings.isGguf()) return settings.modelType();
  if (!settings.family().isKnown() || !settings.family().sizes.config)
    throw Error("no family says what GGUF '{}' would become", printable(settings.modelType(), 60));
  return settings.family().architecture;
}

std::string_view sectionFor(const std::string& architecture) {
  for (const Facts::Row& row : facts(kCacheFacts, "architectures").rows())
    if (std::ranges::count(row | std::views::drop(1), architecture) > 0) return row.front();
  throw Error("Tensorloupe has no rule for the cache of '{}'", printable(architecture, 60));
}

}  // namespace

CacheRules::CacheRules(const Model& model) : settings_(model.settings()), converted_(model) {
  addSection(sectionFor(architectureInLlamaCpp(settings_)));
  addSection("full");
  if (const std::vector<Finding> faults = settings_.unusableSizes(); !faults.empty())
    throw Error(faults.front().message);
}

int64_t CacheRules::count(std::string_view name, int layer, std::string_view meaning, int64_t most) {
  const std::optional<Quantity> value = find(name, layer);
  if (!value) throw Error("{} does not give {}", settings_.origin(), meaning);
  const double number = value->number;
  if (number < 0 || number > static_cast<double>(most) || number != std::floor(number))
    throw Error("{} gives {} as {}, which no model has", settings_.origin(), meaning, value->text());
  return static_cast<int64_t>(number);
}

bool CacheRules::holds(std::string_view name, int layer, std::string_view meaning) {
  return count(name, layer, meaning, UINT32_MAX) != 0;
}

void CacheRules::addSection(std::string_view heading) {
  for (const Facts::Row& row : facts(kCacheFacts, heading).rows()) {
    if (row.front() == "use")
      for (const std::string_view other : row | std::views::drop(1)) addSection(other);
    else if (row.front() == "key")
      keysFromConfig_.emplace(row.at(1), row.at(2));
    else
      rules_.emplace(row.at(0), row.at(1));
  }
}

std::optional<Quantity> CacheRules::find(std::string_view name, int layer) {
  if (name == "layer") return Quantity{.number = static_cast<double>(layer)};
  if (const auto rule = rules_.find(name); rule != rules_.end())
    return evaluate(rule->second, [&](std::string_view inner) { return find(inner, layer); });
  const auto number = settings_.isGguf() ? statedKey(name, layer) : convertedKey(name, layer);
  if (!number) return std::nullopt;
  return Quantity{.number = *number};
}

/// A key that is unusable must not pass for an absent one, whose default would give a wrong answer.
std::optional<double> CacheRules::statedKey(std::string_view key, int layer) const {
  const SettingValue setting = settings_[key];
  if (!setting.isStated()) return std::nullopt;
  const auto* list = std::get_if<MetadataArrayPtr>(&setting.value);
  if (list && layer >= (*list)->size()) throw Error("{} has no item for layer {}", setting.key, layer);
  const MetadataValue value = list ? (*list)->at(layer) : setting.value;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  const auto whole = std::holds_alternative<Scalar>(value) ? statedWhole(value) : std::nullopt;
  if (!whole || *whole < 0 || *whole > UINT32_MAX)
    throw Error("{} is {}, which no model has", setting.key, summaryText(value, 40));
  return static_cast<double>(*whole);
}

std::optional<double> CacheRules::convertedKey(std::string_view key, int layer) {
  const auto formula = keysFromConfig_.find(key);
  if (formula == keysFromConfig_.end()) return std::nullopt;
  const std::optional<Quantity> value = converted_.evaluate(formula->second, layer);
  if (!value) return std::nullopt;
  if (!value->word.empty()) throw Error("{} is '{}', which is no number", value->source, value->text());
  return value->number;
}

}  // namespace loupe
