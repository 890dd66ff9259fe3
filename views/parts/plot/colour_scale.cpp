#include "views/parts/plot/colour_scale.h"

#include <algorithm>
#include <cmath>

#include "views/parts/plot/axes.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

std::vector<QRgb> stopsOf(ColourMap map, bool darkBackground) {
  if (map == ColourMap::Grey) return {0x101010, 0xF4F4F4};
  if (map == ColourMap::Diverging) {
    // Zero is as quiet as the background, on either kind of desktop.
    if (darkBackground) return {0xA8D8FF, 0x4A9BE0, 0x24558A, 0x1E1F24, 0x8A2F2A, 0xE0604A, 0xFFC2AC};
    return {0x0B3470, 0x2F79B9, 0x9CC7E2, 0xF8F7F5, 0xF2B096, 0xC8443C, 0x700A24};
  }
  // Samples of viridis, by Nathaniel Smith and Stéfan van der Walt (CC0).
  return {0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};
}

Interval magnitudesOf(Interval range) {
  return {std::max({range.low, -range.high, 0.0}), std::max(-range.low, range.high)};
}

}  // namespace

ColourScale::ColourScale(const ColourChoice& choice, const Contrast& contrast, bool darkBackground)
    : range_(choice.spansExtremes ? contrast.extremes : contrast.usual),
      centre_(contrast.centre),
      showsMagnitude_(choice.map == ColourMap::Magnitude) {
  ColourMap map = choice.map;
  if (map == ColourMap::Automatic) {
    const bool centred = !choice.range || std::abs(shareOf(0, *choice.range) - 0.5) < 0.01;
    const bool isAllZero = contrast.extremes.low == 0 && contrast.extremes.high == 0;
    map = (contrast.hasBothSigns() || isAllZero) && centred ? ColourMap::Diverging : ColourMap::Viridis;
  }
  if (map == ColourMap::Diverging) range_ = {-magnitudesOf(range_).high, magnitudesOf(range_).high};
  if (showsMagnitude_) range_ = magnitudesOf(range_);
  if (showsMagnitude_ || map == ColourMap::Diverging) centre_ = 0;
  range_ = choice.range.value_or(range_);
  const Interval extremes = showsMagnitude_ ? magnitudesOf(contrast.extremes) : contrast.extremes;
  clipsLow_ = extremes.low < range_.low;
  clipsHigh_ = extremes.high > range_.high;

  const std::vector<QRgb> stops = stopsOf(map, darkBackground);
  for (size_t i = 0; i < table_.size(); ++i) {
    const double position = static_cast<double>(i * (stops.size() - 1)) / (table_.size() - 1);
    const size_t stop = std::min(static_cast<size_t>(position), stops.size() - 2);
    table_[i] = theme::blend(stops[stop], stops[stop + 1], position - stop).rgb();
  }
}

QRgb ColourScale::colourAt(double share) const {
  return table_[std::min(static_cast<size_t>(std::clamp(share, 0.0, 1.0) * table_.size()),
                         table_.size() - 1)];
}

QRgb ColourScale::colourOf(const Bucket& bucket) const {
  if (bucket.nan) return kNan;
  if (bucket.plusInfinity) return kPlusInfinity;
  if (bucket.minusInfinity) return kMinusInfinity;
  const double value = bucket.furthestFrom(centre_);
  return colourAt(shareOf(showsMagnitude_ ? std::abs(value) : value, range_));
}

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
