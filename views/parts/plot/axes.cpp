#include "views/parts/plot/axes.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr double kTickLength = 4;

/// The widest range of doubles has a width that is no double.
Wide widthOf(Interval range) {
  return Wide(range.high) - range.low;
}

/// The smallest of 1, 2, 5, 10, 20 and so on that is at least `least`.
double roundStep(double least) {
  // A smaller power of ten would be zero.
  least = std::max(least, 1e-323);
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const int factor : {1, 2, 5})
    if (factor * power >= least) return factor * power;
  return 10 * power;
}

double xOf(const Tick& tick, const QRectF& area) {
  return std::floor(area.left() + tick.position * area.width());
}

double yOf(const Tick& tick, const QRectF& area) {
  return std::floor(area.bottom() - tick.position * area.height());
}

}  // namespace

double shareOf(double value, Interval range) {
  if (range.low == range.high) return 0.5;
  // This runs for each pixel, so it avoids Wide. Halves cannot overflow.
  const double scale = std::isfinite((value - range.low) - (range.high - range.low)) ? 1 : 0.5;
  return (value * scale - range.low * scale) / (range.high * scale - range.low * scale);
}

double valueAt(double share, Interval range) {
  return std::lerp(range.low, range.high, share);
}

QString numberWithin(double value, Interval range, double parts, int leastDigits) {
  const Wide resolution = widthOf(range) / parts;
  const double digits = resolution > 0 && value != 0
                            ? std::ceil(std::log10(static_cast<double>(std::abs(value) / resolution))) + 1
                            : 7;
  // Whole numbers of up to seven digits read better without an exponent.
  const double wholeDigits =
      std::abs(value) >= 1 && std::abs(value) < 1e7 ? std::log10(std::abs(value)) + 1 : 1;
  return qt(rounded(
      value, static_cast<int>(std::clamp<double>(digits, std::max<double>(wholeDigits, leastDigits), 17))));
}

Ticks valueTicks(Interval range, int most) {
  if (range.low >= range.high) return {{0.5, numberWithin(range.low, range, 1)}};
  most = std::max(most, 2);
  const double step = std::min(roundStep(static_cast<double>(widthOf(range) / most)), 1e308);
  Ticks ticks;
  for (int i = 0; i <= most; ++i) {
    const double value = (std::ceil(range.low / step - 1e-9) + i) * step + 0.0;
    const double position = shareOf(value, range);
    if (position > 1.000001) break;
    if (ticks.empty() || position > ticks.back().position)
      ticks.push_back({position, numberWithin(value, range, most)});
  }
  return ticks;
}

Ticks scaleTicks(Interval range, int most) {
  Ticks ticks = valueTicks(range, most);
  if (ticks.size() > 1 || range.low >= range.high) return ticks;
  return {{0, numberWithin(range.low, range, 4, 2)}, {1, numberWithin(range.high, range, 4, 2)}};
}

Ticks indexTicks(Interval range, int most) {
  const auto [first, last] = std::minmax(range.low, range.high);
  const int64_t step = std::llround(roundStep(std::max((last - first) / std::max(most, 2), 1.0)));
  Ticks ticks;
  for (int64_t index = divideRoundingUp(static_cast<int64_t>(std::ceil(first - 0.5)), step) * step;
       index + 0.5 <= last; index += step) {
    ticks.push_back({shareOf(index + 0.5, range), QString::number(index)});
  }
  return ticks;
}

void paintBottomAxis(QPainter& painter, const QRectF& area, const Ticks& ticks, const QPalette& palette) {
  painter.setPen(theme::faintText(palette));
  const QFontMetrics metrics = painter.fontMetrics();
  double freeFrom = 0;
  for (const Tick& tick : ticks) {
    const double x = xOf(tick, area);
    painter.drawLine(QPointF(x, area.bottom()), QPointF(x, area.bottom() + kTickLength));
    const double width = metrics.horizontalAdvance(tick.label);
    const double left = std::min(x - width / 2, painter.viewport().width() - width - 2);
    if (left < freeFrom) continue;
    painter.drawText(QPointF(left, area.bottom() + kTickLength + 2 + metrics.ascent()), tick.label);
    freeFrom = left + width + theme::kSpacing;
  }
}

void paintLeftAxis(QPainter& painter, const QRectF& area, const Ticks& ticks, const QPalette& palette) {
  painter.setPen(theme::faintText(palette));
  const QFontMetrics metrics = painter.fontMetrics();
  const double x = area.left() - kTickLength - 1;
  for (const Tick& tick : ticks) {
    const double y = yOf(tick, area);
    painter.drawLine(QPointF(x, y), QPointF(x + kTickLength, y));
    const double width = metrics.horizontalAdvance(tick.label);
    const double left = std::max(x - 3 - width, 1.0);
    // A label too long for the margin covers a little of the plot, since a cut number would pass for another.
    if (left + width > x)
      painter.fillRect(QRectF(left, y - metrics.height() / 2.0, width + 2, metrics.height()), palette.base());
    painter.drawText(QPointF(left, y + metrics.capHeight() / 2.0), tick.label);
  }
}

void paintGrid(QPainter& painter, const QRectF& area, const Ticks& bottom, const Ticks& upright,
               const QPalette& palette) {
  painter.setPen(theme::rule(palette));
  for (const Tick& tick : bottom)
    painter.drawLine(QLineF(xOf(tick, area), area.top(), xOf(tick, area), area.bottom()));
  for (const Tick& tick : upright)
    painter.drawLine(QLineF(area.left(), yOf(tick, area), area.right(), yOf(tick, area)));
}

}  // namespace loupe
