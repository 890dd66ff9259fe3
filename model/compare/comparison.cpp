#include "model/compare/comparison.h"

#include <algorithm>

#include "model/tensor/text.h"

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

}  // namespace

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
  Shape after = tensor->shape;
  for (const Transform& transform : transforms) after = transform.shapeAfter(after).value_or(after);
  return after;
}

std::string PairSide::label() const {
  std::string text = tensor ? printable(tensor->name, 300) : "";
  for (const Transform& transform : transforms) {
    if (transform.kind == Transform::Kind::Expert)
      text += fmt::format("[{}]", static_cast<int64_t>(transform.amount));
    if (transform.kind == Transform::Kind::Half)
      text += transform.amount == 0 ? " (first half)" : " (second half)";
  }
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

std::vector<MetadataDifference> Comparison::differingKeys() const {
  std::vector<MetadataDifference> keys = metadata;
  // A GGUF key that was set against config.json is not on one side alone.
  std::erase_if(keys,
                [&](const MetadataDifference& each) { return sideFiles.convertedKeys.contains(each.key); });
  keys.insert(keys.end(), sideFiles.keys.begin(), sideFiles.keys.end());
  std::ranges::stable_partition(
      keys, [](const MetadataDifference& key) { return key.values[kA] && key.values[kB]; });
  return keys;
}

std::string Comparison::headline() const {
  std::array<int64_t, kStatuses.size()> counts{};
  std::vector<const Pair*> suspects;
  int64_t pending = 0;
  bool allAsUsual = true;
  for (const Pair& pair : pairs) {
    ++(pair.pending ? pending : counts[static_cast<size_t>(pair.status)]);
    if (!pair.suspicion.empty()) suspects.push_back(&pair);
    allAsUsual =
        allAsUsual && (pair.status != PairStatus::Changed || (pair.usualError && pair.remarks().empty()));
  }
  std::vector<std::string> parts;
  for (size_t status = 0; status < counts.size(); ++status) {
    const bool reassures = status == static_cast<size_t>(PairStatus::Changed) && allAsUsual && pending == 0;
    if (counts[status] > 0)
      parts.push_back(fmt::format("{} {}{}", groupDigits(counts[status]), kStatuses[status].text,
                                  reassures ? " (as usual for their dtypes)" : ""));
  }
  if (pending > 0) parts.push_back(fmt::format("{} not yet measured", groupDigits(pending)));
  std::string text = parts.empty() ? "No tensors" : joined(parts, ", ");
  return suspects.empty() ? text : fmt::format("{}; {}", text, suspectsText(suspects));
}

}  // namespace loupe
