#include "views/plot/categories.h"

#include <algorithm>

#include "views/theme/theme.h"

namespace loupe {

QColor categoryColour(size_t number, const QPalette& palette) {
  constexpr auto kColours = std::to_array<QRgb>(
      {0x3A7CC3, 0xD9822B, 0x2E9C7F, 0x8E66C4, 0x8A9A2B, 0xC95C9E, 0x2FA5C4, 0x96704E, 0x5B62C9, 0x66788A});
  const QColor colour(kColours[number % kColours.size()]);
  return theme::isDark(palette) ? colour.lighter(115) : colour;
}

DTypeColours::DTypeColours(const Checkpoint& checkpoint) {
  std::map<std::string_view, double> bytes;
  for (const TensorInfo& tensor : checkpoint.tensors) bytes[tensor.dtypeName()] += tensor.bytes;
  std::vector<std::pair<std::string_view, double>> ranked(bytes.begin(), bytes.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
  for (const auto& [dtype, size] : ranked) ranks_.emplace(dtype, ranks_.size());
}

QColor DTypeColours::of(std::string_view dtype, const QPalette& palette) const {
  const auto found = ranks_.find(dtype);
  return categoryColour(found == ranks_.end() ? 0 : found->second, palette);
}

}  // namespace loupe
