#include "views/parts/plot/profile.h"

#include <QPainter>
#include <cmath>

#include "views/parts/plot/axes.h"

namespace loupe {

Profile::Profile(std::span<const double> values, Interval visible, const QRectF& strip,
                 Qt::Orientation orientation)
    : strip_(strip),
      orientation_(orientation),
      bars_(std::max(qRound(orientation == Qt::Horizontal ? strip.width() : strip.height()), 0)) {
  const auto positionAt = [&](size_t pixel) {
    const double position = valueAt(static_cast<double>(pixel) / bars_.size(), visible);
    return static_cast<size_t>(std::clamp<double>(position + 1e-6, 0, values.size()));
  };
  for (size_t pixel = 0; Interval & bar : bars_) {
    const size_t first = positionAt(pixel);
    const size_t end = std::min(std::max(positionAt(++pixel), first + 1), values.size());
    for (const double value : values.subspan(first, end - first))
      if (std::isfinite(value)) bar = {std::min(bar.low, value), std::max(bar.high, value)};
    range_ = {std::min(range_.low, bar.low), std::max(range_.high, bar.high)};
  }
}

void Profile::paint(QPainter& painter, const QColor& colour) const {
  const bool isUpright = orientation_ == Qt::Vertical;
  const double depth = isUpright ? strip_.width() : strip_.height();
  for (int pixel = 0; pixel < std::ssize(bars_); ++pixel) {
    if (bars_[pixel].low == bars_[pixel].high) continue;
    const double from = shareOf(bars_[pixel].low, range_) * depth;
    const double length = std::max(shareOf(bars_[pixel].high, range_) * depth - from, 1.0);
    painter.fillRect(isUpright ? QRectF(strip_.left() + from, strip_.top() + pixel, length, 1)
                               : QRectF(strip_.left() + pixel, strip_.bottom() - from - length, 1, length),
                     colour);
  }
}

}  // namespace loupe
