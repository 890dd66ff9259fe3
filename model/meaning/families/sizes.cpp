#include "model/meaning/families/sizes.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Far above any real size, and low enough that products of sizes cannot overflow.
constexpr double kLargestSize = 1 << 28;

const JsonTree* nodeAt(const JsonTree& root, std::string_view path) {
  const JsonTree* node = &root;
  for (const std::string_view part : split(path, '.')) {
    const auto number = node->kind == JsonTree::Kind::List ? parseNumber<size_t>(part) : std::nullopt;
    node = number && *number < node->items.size() ? &node->items[*number] : &(*node)[part];
  }
  return node->kind == JsonTree::Kind::Plain && node->value.index() == 0 ? nullptr : node;
}

std::optional<Quantity> quantityOf(const std::string& key, const MetadataValue& stated, int layer) {
  const auto* list = std::get_if<MetadataArrayPtr>(&stated);
  if (list && (layer < 0 || layer >= (*list)->size())) return std::nullopt;
  const MetadataValue value = list ? (*list)->at(layer) : stated;
  Quantity quantity{.source = printable(key, 200), .isStated = true, .variesByLayer = list != nullptr};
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
  Resolver(const Sizes& sizes, bool inGguf, int layer) : sizes_(sizes), inGguf_(inGguf), layer_(layer) {}

  std::optional<Quantity> find(std::string_view name, bool isSize = false) {
    // Definitions may refer to each other in a circle.
    constexpr int kMostSteps = 500;
    if (++steps_ > kMostSteps) return std::nullopt;
    const auto definition = sizes_.definitionOf(name);
    if (!definition) return key(name, isSize);
    const std::string& expression = inGguf_ ? definition->inGguf : definition->inConfig;
    if (expression == "-" || expression == "=") return std::nullopt;
    isSize = definition->kind == Definition::Kind::Size;
    auto value = evaluate(expression, [&](std::string_view inner) {
      return inner == name ? key(inner, isSize) : find(inner, isSize);
    });
    if (!value || !isSize) return value;
    value->number = std::floor(value->number);
    return value->number >= 1 && value->number <= kLargestSize ? value : std::nullopt;
  }

private:
  std::optional<Quantity> key(std::string_view name, bool isSize) const {
    const auto [fullName, stated] = inGguf_ ? sizes_.inGguf(name) : sizes_.inConfig(name);
    auto value = quantityOf(fullName, stated, layer_);
    if (!value || !isSize || value->variesByLayer) return value;
    return value->number >= 1 && value->number == std::floor(value->number) ? value : std::nullopt;
  }

  const Sizes& sizes_;
  bool inGguf_;
  int layer_;
  int steps_ = 0;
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
  auto value = gguf ? Resolver(*this, true, layer).find(name) : std::nullopt;
  return value || !config ? value : Resolver(*this, false, layer).find(name);
}

std::optional<Quantity> Sizes::evaluate(std::string_view expression, int layer) const {
  return loupe::evaluate(expression, [&](std::string_view name) { return find(name, layer); });
}

std::pair<std::string, MetadataValue> Sizes::inConfig(std::string_view key) const {
  const bool isNested = !(*config)["text_config"]["model_type"].text().empty();
  std::string path = fmt::format("{}{}", isNested ? "text_config." : "", key);
  const JsonTree* node = nodeAt(*config, path);
  if (!node && isNested && key.find('.') != std::string_view::npos) node = nodeAt(*config, path = key);
  if (!node || node->kind != JsonTree::Kind::List) return {path, node ? node->flat() : MetadataValue()};
  std::vector<MetadataValue> items(node->items.size());
  std::ranges::transform(node->items, items.begin(), &JsonTree::flat);
  return {path, makeMetadataArray(std::move(items))};
}

std::pair<std::string, MetadataValue> Sizes::inGguf(std::string_view key) const {
  constexpr std::string_view kLength = ".length";
  const bool wantsLength = key.ends_with(kLength);
  if (wantsLength) key.remove_suffix(kLength.size());
  std::string name =
      key.starts_with("tokenizer.") ? std::string(key) : fmt::format("{}.{}", architectureOf(*gguf), key);
  const MetadataValue* value = gguf->findMetadata(name);
  const auto* list = std::get_if<MetadataArrayPtr>(value);
  if (wantsLength && list) return {name, Scalar((*list)->size())};
  return {name, value ? *value : MetadataValue()};
}

std::string architectureOf(const Checkpoint& checkpoint) {
  const auto* name = std::get_if<std::string>(checkpoint.findMetadata("general.architecture"));
  return name ? lowerCase(*name) : "";
}

bool isProjector(const Checkpoint& checkpoint) {
  const auto* type = std::get_if<std::string>(checkpoint.findMetadata("general.type"));
  return (type != nullptr && isAmong(*type, "mmproj clip-vision")) || architectureOf(checkpoint) == "clip" ||
         checkpoint.findMetadata("clip.projector_type") != nullptr;
}

}  // namespace loupe
