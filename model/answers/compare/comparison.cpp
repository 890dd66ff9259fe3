#include "model/answers/compare/comparison.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {
namespace {

struct StatusInfo {
  std::string_view name;
  std::string_view text;
  bool isDifference;
};

constexpr auto kStatuses = std::to_array<StatusInfo>({{"identical", "identical", false},
                                                      {"close", "close", false},
                                                      {"changed", "changed", true},
                                                      {"same_shape", "same shape", false},
                                                      {"shape", "other shape", true},
                                                      {"dtype", "other dtype", true},
                                                      {"only_a", "only in A", true},
                                                      {"only_b", "only in B", true},
                                                      {"explained", "explained", false},
                                                      {"unreadable", "unreadable", true}});

std::string suspectsText(const std::vector<const Pair*>& suspects) {
  const int64_t notFinite = std::ranges::count_if(
      suspects, [](const Pair* pair) { return pair->difference && pair->difference->unequalNotFinite > 0; });
  std::string text = suspects.size() == 1
                         ? fmt::format("1 stands out: {}", suspects.front()->mainSide().label())
                         : fmt::format("{} stand out", groupDigits(std::ssize(suspects)));
  if (notFinite == 0) return text;
  return fmt::format("{}, {}with NaN or Inf on one side only", text,
                     notFinite < std::ssize(suspects) ? groupDigits(notFinite) + " " : "");
}

std::string pieceText(const Transform& piece) {
  using enum Transform::Kind;
  if (piece.kind == Expert) return fmt::format("[{}]", piece.whole(0));
  if (piece.kind == Half) return piece.whole(0) == 0 ? " (first half)" : " (second half)";
  if (piece.kind == Part && piece.arguments.size() > 3)
    return fmt::format(" ({} to {} of {})", piece.whole(1) + 1, piece.whole(1) + piece.whole(3),
                       piece.whole(2));
  if (piece.kind == Part || piece.kind == Every)
    return fmt::format(" ({} of {})", piece.whole(1) + 1, piece.whole(2));
  if (piece.kind == Pick)
    return fmt::format(" ({}:{} of each group)", piece.whole(2), piece.whole(2) + piece.whole(3));
  if (piece.arguments.size() > 3) return fmt::format(" (from {})", piece.whole(1));
  return fmt::format("[{}{}:{}]", piece.whole(0) == 0 ? "" : "…, ", piece.whole(1),
                     piece.whole(1) + piece.whole(2));
}

}  // namespace

std::string_view nameOf(PairedBy by) {
  constexpr auto kNames = std::to_array<std::string_view>({"", "name", "rule", "rule", "values"});
  return kNames[static_cast<size_t>(by)];
}

std::string_view statusName(PairStatus status) {
  return kStatuses[static_cast<size_t>(status)].name;
}

std::string_view statusText(PairStatus status) {
  return kStatuses[static_cast<size_t>(status)].text;
}

bool isDifference(PairStatus status) {
  return kStatuses[static_cast<size_t>(status)].isDifference;
}

Shape PairSide::shape() const {
  return shapeAfter(transforms, tensor->shape);
}

std::string PairSide::label() const {
  std::string text = tensor ? printable(tensor->name, 300) : "";
  for (const Transform& transform : transforms)
    if (transform.takesPiece()) text += pieceText(transform);
  return text;
}

std::vector<std::string> Pair::transformTexts() const {
  std::vector<std::string> texts;
  for (const PairSide& side : sides)
    for (const Transform& transform : side.transforms) texts.push_back(transform.text());
  return texts;
}

std::string Pair::caveat() const {
  std::vector<std::string> parts;
  for (const size_t side : {kA, kB}) {
    const TensorInfo* tensor = sides[side].tensor;
    if (tensor && !tensor->caveat.empty())
      parts.push_back(fmt::format("{}{}", side == kA ? "A: " : "B: ", tensor->caveat));
  }
  return joined(parts, "; ");
}

std::string Pair::remarks() const {
  std::vector parts{caveat(), hint, suspicion};
  std::erase(parts, "");
  return joined(parts, "; ");
}

std::string Pair::notes() const {
  std::vector<std::string> parts{remarks(), pairedBy == PairedBy::Values ? "inferred" : "",
                                 joined(transformTexts(), " ")};
  std::erase(parts, "");
  return joined(parts, "; ");
}

bool Pair::isCalculated() const {
  return std::ranges::any_of(sides, [](const PairSide& side) {
    return std::ranges::any_of(side.transforms, &Transform::calculates);
  });
}

std::vector<MetadataDifference> Comparison::differingKeys(bool describing) const {
  std::vector<MetadataDifference> keys = metadata;
  // A GGUF key that was set against config.json is not on one side alone.
  std::erase_if(keys,
                [&](const MetadataDifference& each) { return sideFiles.convertedKeys.contains(each.key); });
  // Across formats, every key is on one side alone, and that says nothing.
  std::erase_if(keys, [&](const MetadataDifference& each) {
    return (crossesFormats() || isOnnxExport() || onlyDescribes(each)) != describing;
  });
  std::ranges::copy_if(sideFiles.keys, std::back_inserter(keys),
                       [&](const MetadataDifference& each) { return onlyDescribes(each) == describing; });
  std::ranges::stable_partition(
      keys, [](const MetadataDifference& key) { return key.values[kA] && key.values[kB]; });
  return keys;
}

std::string Comparison::counts() const {
  std::array<int64_t, kStatuses.size()> totals{};
  std::vector<const Pair*> suspects;
  int64_t pending = 0;
  bool allAsUsual = true;
  for (const Pair& pair : pairs) {
    ++(pair.pending ? pending : totals[static_cast<size_t>(pair.status)]);
    if (!pair.suspicion.empty()) suspects.push_back(&pair);
    allAsUsual =
        allAsUsual && (pair.status != PairStatus::Changed || (pair.usualError && pair.remarks().empty()));
  }
  std::vector<std::string> parts;
  for (size_t status = 0; status < totals.size(); ++status) {
    const bool reassures = status == static_cast<size_t>(PairStatus::Changed) && allAsUsual && pending == 0;
    if (totals[status] > 0)
      parts.push_back(fmt::format("{} {}{}", groupDigits(totals[status]), kStatuses[status].text,
                                  reassures ? " (as usual for their dtypes)" : ""));
  }
  if (pending > 0) parts.push_back(fmt::format("{} not yet measured", groupDigits(pending)));
  std::string text = parts.empty() ? "No tensors" : joined(parts, ", ");
  return suspects.empty() ? text : fmt::format("{}; {}", text, suspectsText(suspects));
}

}  // namespace loupe
