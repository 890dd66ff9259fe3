#pragma once

#include <QColor>
#include <QPalette>
#include <QRgb>
#include <array>
#include <map>
#include <string>

#include "model/answers/analysis/contrast.h"
#include "model/base/tensor/checkpoint.h"

namespace loupe {

enum class ColourMap : uint8_t { Automatic, Diverging, Viridis, Grey, Magnitude };

/// What the user chose. The rest follows from the picture.
struct ColourChoice {
  ColourMap map = ColourMap::Automatic;
  /// Without a range: whether to span the picture's extremes, rather than its usual values.
  bool spansExtremes = false;
  std::optional<Interval> range;
};

/// Turns values into colours.
class ColourScale {
public:
  static constexpr QRgb kNan = 0xFFFF00D4;
  static constexpr QRgb kPlusInfinity = 0xFF00E600;
  static constexpr QRgb kMinusInfinity = 0xFF00E5FF;

  ColourScale() = default;
  ColourScale(const ColourChoice& choice, const Contrast& contrast, bool darkBackground);

  Interval range() const { return range_; }
  /// The value from which distance makes a cell stand for its bucket.
  double centre() const { return centre_; }

  /// Whether the picture has values beyond each end of the range.
  bool clipsLow() const { return clipsLow_; }
  bool clipsHigh() const { return clipsHigh_; }

  QRgb colourAt(double share) const;
  QRgb colourOf(const Bucket& bucket) const;

private:
  std::array<QRgb, 255> table_{};
  Interval range_;
  double centre_ = 0;
  bool showsMagnitude_ = false;
  bool clipsLow_ = false;
  bool clipsHigh_ = false;
};

/// Colours for things that differ in kind. None is red, which is kept for faults.
QColor categoryColour(size_t number, const QPalette& palette);

/// Gives each dtype of a checkpoint one colour in every view. The dtype with the most bytes has the first.
class DTypeColours {
public:
  DTypeColours() = default;
  explicit DTypeColours(const Checkpoint& checkpoint);

  QColor of(std::string_view dtype, const QPalette& palette) const;

private:
  std::map<std::string, size_t, std::less<>> ranks_;
};

}  // namespace loupe
