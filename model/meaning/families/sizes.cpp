#include "model/meaning/families/sizes.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Far above any real size, and low enough that products of sizes cannot overflow.
constexpr double kLargestSize = 1 << 28;

std::optional<Quantity> quantityOf(const SettingValue& setting, int layer) {
  const MetadataValue& stated = setting.value;
  const auto* list = std::get_if<MetadataArrayPtr>(&stated);
  if (list && (layer < 0 || layer >= (*list)->size())) return std::nullopt;
  const MetadataValue value = list ? (*list)->at(layer) : stated;
  Quantity quantity{.source = printable(setting.key, 200) + (setting.isDefault() ? " by default" : ""),
                    .isStated = setting.isStated(),
                    .variesByLayer = list != nullptr,
                    .isLoadersDefault = setting.isDefault(),
                    .isFlag = std::holds_alternative<bool>(value)};
  if (const auto number = statedNumber(value))
    quantity.number = *number;
  else if (const auto flag = statedFlag(value))
    quantity.number = *flag ? 1 : 0;
  else if (const auto* word = std::get_if<std::string>(&value); word && !word->empty())
    quantity.word = lowerCase(*word);
  else
    return std::nullopt;
  return quantity;
}

/// Follows names through the definitions of one side.
class Resolver {
public:
  enum class Side : uint8_t { Config, Gguf };

  Resolver(const Sizes& sizes, Side side, int layer)
      : sizes_(sizes), inGguf_(side == Side::Gguf), layer_(layer) {}

  /// The keys that it has looked for so far, whether they are there or not.
  const std::set<std::string>& askedKeys() const { return askedKeys_; }

  std::optional<Quantity> find(std::string_view name, bool isSize = false) {
    // Definitions may refer to each other in a circle.
    constexpr int kMostSteps = 500;
    if (++steps_ > kMostSteps) return std::nullopt;
    const auto definition = sizes_.definitionOf(name);
    if (!definition) return valueOfKey(name, isSize);
    const std::string& expression = inGguf_ ? definition->inGguf : definition->inConfig;
    if (expression == "-" || expression == "=") return std::nullopt;
    isSize = definition->kind == Definition::Kind::Size;

    std::optional<Quantity> value = evaluate(expression, [&](std::string_view inner) {
      return inner == name ? valueOfKey(inner, isSize) : find(inner, isSize);
    });
    if (!value || !isSize) return value;
    value->number = std::floor(value->number);
    return value->number >= 1 && value->number <= kLargestSize ? value : std::nullopt;
  }

private:
  std::optional<Quantity> valueOfKey(std::string_view key, bool isSize) {
    if (key == "layer")
      return Quantity{.number = static_cast<double>(layer_), .source = "layer", .variesByLayer = true};
    if (key.starts_with(kRowsOf) || key.starts_with(kValueOf) || key.starts_with(kInProcessor))
      return sizes_.lookBeyondKeys ? sizes_.lookBeyondKeys(key, layer_) : std::nullopt;
    const UnreadKeys unread = sizes_.unreadKeys;
    const SettingValue setting =
        inGguf_ ? ggufSetting(*sizes_.gguf, key, unread) : textModelSetting(*sizes_.config, key, unread);
    if (setting.isRead) askedKeys_.insert(setting.key);
    return valueOf(setting, isSize);
  }

  std::optional<Quantity> valueOf(const SettingValue& setting, bool isSize) const {
    auto value = quantityOf(setting, layer_);
    if (!value || !isSize || value->variesByLayer) return value;
    return value->number >= 1 && value->number == std::floor(value->number) ? value : std::nullopt;
  }

  const Sizes& sizes_;
  bool inGguf_;
  int layer_;
  int steps_ = 0;
  std::set<std::string> askedKeys_;
};

}  // namespace

std::optional<Definition> Sizes::definitionOf(std::string_view name) const {
  std::optional<Definition> found;
  for (const Definition& each : definitions) {
    if (each.name != name) continue;
    if (!found) found = each;
    if (found->inConfig == "=") found->inConfig = each.inConfig;
    if (found->inGguf == "=") found->inGguf = each.inGguf;
    if (found->meaning.empty()) found->meaning = each.meaning;
  }
  return found;
}

std::optional<Quantity> Sizes::requireDefinition(std::string_view name) const {
  if (std::ranges::count(definitions, name, &Definition::name) == 0)
    throw Error("no line defines the size '{}'", printable(name, 50));
  return std::nullopt;
}

std::optional<Quantity> Sizes::find(std::string_view name, int layer) const {
  auto value = gguf ? Resolver(*this, Resolver::Side::Gguf, layer).find(name) : std::nullopt;
  return value || !config ? value : Resolver(*this, Resolver::Side::Config, layer).find(name);
}

std::set<std::string> Sizes::keysBehind(std::string_view name) const {
  Resolver resolver(*this, gguf ? Resolver::Side::Gguf : Resolver::Side::Config, 0);
  resolver.find(name);
  return resolver.askedKeys();
}

std::optional<Quantity> Sizes::evaluate(std::string_view expression, int layer) const {
  return loupe::evaluate(expression, [&](std::string_view name) { return find(name, layer); });
}

bool isProjector(const Checkpoint& checkpoint) {
  const auto* type = std::get_if<std::string>(checkpoint.findMetadata("general.type"));
  return (type != nullptr && isAmong(*type, "mmproj clip-vision")) || architectureOf(checkpoint) == "clip" ||
         checkpoint.findMetadata("clip.projector_type") != nullptr;
}

}  // namespace loupe
