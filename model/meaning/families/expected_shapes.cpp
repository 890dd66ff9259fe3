#include "model/meaning/families/expected_shapes.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

std::optional<int64_t> wholeSizeOf(const std::optional<Quantity>& value) {
  const int64_t size = value ? statedWhole(Scalar(value->number)).value_or(0) : 0;
  return size > 0 && size < (int64_t{1} << 40) ? std::optional(size) : std::nullopt;
}

class LayerSizes {
public:
  LayerSizes(const Family& family, int layer) : family_(family), layer_(layer) {}

  /// `axis` is the name of an axis or of a size, or an expression.
  Dimension dimensionOf(const std::string& axis) const {
    const auto defined = std::ranges::find(family_.axes, axis, &AxisDefinition::name);
    const bool isDefined = defined != family_.axes.end();
    const auto value = valueOf(isDefined ? defined->size : axis);
    return {isDefined ? filledIn(defined->meaning) : meaningOf(axis), wholeSizeOf(value),
            value ? value->source : "",
            wholeSizeOf(isDefined && value ? valueOf(defined->groups) : std::nullopt).value_or(1)};
  }

private:
  std::optional<Quantity> valueOf(std::string_view expression) const {
    return expression == "-" || expression == "=" ? std::nullopt : family_.sizes.evaluate(expression, layer_);
  }

  std::string meaningOf(std::string_view size) const {
    const auto definition = family_.sizes.definitionOf(size);
    if (definition && !definition->meaning.empty()) return definition->meaning;
    std::string words = size == "-" ? "" : printable(size);
    std::ranges::replace(words, '_', ' ');
    return words;
  }

  /// "{heads}" becomes "8", and "{heads:head}" becomes "8 heads". A size that is not known is named.
  std::string filledIn(std::string text) const {
    for (size_t start = 0; (start = text.find('{', start)) != std::string::npos;) {
      const size_t end = text.find('}', start);
      if (end == std::string::npos) break;
      const auto parts = split(std::string_view(text).substr(start + 1, end - start - 1), ':');
      const auto size = wholeSizeOf(family_.sizes.find(parts.front(), layer_));
      std::string words = meaningOf(parts.front());
      if (size) words = parts.size() > 1 ? plural(*size, parts[1]) : fmt::to_string(*size);
      text.replace(start, end + 1 - start, words);
      start += words.size();
    }
    return text;
  }

  const Family& family_;
  int layer_;
};

/// From the converted tensor's shape back to its source's. False where only a shape of its own could tell.
bool undo(const Transform& transform, ExpectedShape& shape) {
  using enum Transform::Kind;
  const bool isPiece = transform.kind == Half || transform.kind == Part || transform.kind == Every;
  if (transform.kind == Transpose && shape.size() > 1) {
    std::swap(shape.rbegin()[0], shape.rbegin()[1]);
  } else if (transform.kind == Expert && shape.size() > 1) {
    shape.erase(shape.begin());
  } else if (isPiece) {
    const int64_t axisOfRows = shape.size() > 1 ? -2 : 0;
    const auto axis = axisIn(Shape(shape.size()), transform.kind == Half ? axisOfRows : transform.whole(0));
    const int64_t parts = transform.kind == Half ? 2 : transform.whole(2);
    if (!axis || parts < 1 || parts > 64) return false;
    Dimension& piece = shape[*axis];
    piece.meaning = fmt::format("{} × {}", parts, piece.meaning);
    piece.groups *= transform.kind == Every ? 1 : parts;
    if (piece.size) *piece.size *= parts;
  }
  return isPiece || transform.kind == Expert || transform.kind == Trim || transform.kind == Pad ||
         !transform.selects();
}

/// GGUF stores each such matrix with its inputs last.
void markFlow(std::string_view module, ExpectedShape& shape) {
  const bool multiplies = module.starts_with("attn_") || module.starts_with("ffn_");
  if (!multiplies || shape.size() < 2 || containsAny(module, "norm rel_b")) return;
  shape.rbegin()[0].flow = "inputs";
  shape.rbegin()[1].flow = "outputs";
}

/// The module that the shapes know a role by, and what follows it.
std::pair<std::string_view, std::string_view> splitAtModule(const Family& family, std::string_view role) {
  const size_t dot = role.rfind('.');
  if (family.shapes.contains(role) || dot == std::string_view::npos) return {role, "weight"};
  return {role.substr(0, dot), role.substr(dot + 1)};
}

}  // namespace

std::optional<ExpectedShape> alignedWith(const Shape& shape, const ExpectedShape& expected) {
  if (shape.size() == expected.size()) return expected;
  ExpectedShape wide = expected;
  std::erase_if(wide, [](const Dimension& dimension) { return dimension.size == 1; });
  if (std::ssize(shape) - std::ranges::count(shape, 1) != std::ssize(wide)) return std::nullopt;
  ExpectedShape aligned;
  auto next = wide.begin();
  for (const int64_t size : shape) aligned.push_back(size == 1 ? Dimension{.size = 1} : *next++);
  return aligned;
}

std::optional<KnownRole> FamilyShapes::knownRoleOf(std::string_view name) {
  const bool isGguf = family_.sizes.gguf != nullptr;
  const auto renaming = isGguf ? Renaming{std::string(name)} : family_.firstRenaming(name);
  if (!renaming) return std::nullopt;
  const SplitName converted = splitAtLayer(renaming->target);
  const auto [module, ending] = splitAtModule(family_, converted.rest);
  if (!family_.shapes.contains(module) || (converted.layer && !converted.stack.ends_with("blk")))
    return std::nullopt;
  KnownRole role{converted.layer, std::string(module)};
  if (ending != "weight" && ending != "bias") return role;

  const SplitName own = splitAtLayer(name);
  const auto [known, isNew] = shapes_.try_emplace(fmt::format("{} {}", renaming->target, own.rest));
  if (isNew) {
    // A family gives the source's shape where its transforms cannot be undone.
    const auto ofSource = family_.shapes.find(splitAtModule(family_, own.rest).first);
    const bool hasOwnShape =
        !isGguf && ofSource != family_.shapes.end() && ofSource->first.find('.') != std::string::npos;
    ExpectedShape shape;
    for (const std::string& axis : (hasOwnShape ? ofSource : family_.shapes.find(module))->second)
      shape.push_back(LayerSizes(family_, role.layer.value_or(0)).dimensionOf(axis));
    if (!hasOwnShape) markFlow(module, shape);
    if (ending == "bias" && shape.size() > 1) shape.pop_back();
    const bool mayLackAStep = std::ranges::any_of(renaming->leftOut, [](const std::string& step) {
      return Transform{Transform::kindOf(step)}.selects();
    });
    const auto undoes = [&](const Transform& step) { return undo(step, shape); };
    if (hasOwnShape ||
        (!mayLackAStep && std::all_of(renaming->transforms.rbegin(), renaming->transforms.rend(), undoes)))
      known->second = std::make_shared<const ExpectedShape>(std::move(shape));
  }
  role.shape = known->second;
  return role;
}

std::optional<std::string> FamilyShapes::nameOf(std::string_view module, std::optional<int> layer,
                                                std::string_view neighbour) {
  if (family_.sizes.gguf)
    return fmt::format("{}{}.weight", layer ? fmt::format("blk.{}.", *layer) : "", module);
  const std::string_view wrapper = neighbour.substr(0, neighbour.size() - unwrapped(neighbour).size());
  for (const std::string& name : family_.rules.likelyNames(layer.value_or(0))) {
    const auto role = knownRoleOf(name);
    if (role && role->module == module && name.ends_with("weight") &&
        (!layer || splitAtLayer(name).stack == splitAtLayer(neighbour).stack))
      return fmt::format("{}{}", module == "output" ? "" : wrapper, name);
  }
  return std::nullopt;
}

}  // namespace loupe
