#include "views/parts/plot/curve_chart.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/plot/colour_scale.h"
#include "views/parts/theme/theme.h"

namespace loupe {

void CurveChart::setCurve(std::vector<Point> points, Scale scale, std::function<QString(int)> describe) {
  points_ = std::move(points);
  isLogarithmic_ = scale == Scale::Logarithmic;
  describe_ = std::move(describe);
  fitRange();
  redraw();
}

void CurveChart::setBound(std::vector<double> values, const QString& label) {
  bound_ = std::move(values);
  boundLabel_ = label;
  fitRange();
  redraw();
}

void CurveChart::setCurrent(std::optional<int> column) {
  current_ = column;
  update();
}

void CurveChart::fitRange() {
  range_ = {HUGE_VAL, -HUGE_VAL};
  hasZeroLine_ = false;
  std::vector<double> values = bound_;
  for (const Point& point : points_) values.push_back(point.value.value_or(NAN));
  for (const double value : values) {
    hasZeroLine_ = hasZeroLine_ || (isLogarithmic_ && value == 0);
    if (const double y = isLogarithmic_ ? std::log10(value) : value; std::isfinite(y))
      range_ = {std::min(range_.low, y), std::max(range_.high, y)};
  }
  if (range_.low > range_.high) range_ = {};
  if (!isLogarithmic_) return;
  range_ = {std::floor(range_.low), std::floor(range_.high) + 1};
  // Zero needs a place of its own, under the smallest power of ten.
  if (hasZeroLine_) range_.low -= std::ceil((range_.high - range_.low) / 5);
}

double CurveChart::yOf(double value) const {
  double share = 1;
  if (std::isfinite(value))
    share = shareOf(isLogarithmic_ ? std::max(std::log10(value), range_.low) : value, range_);
  const QRectF area = plotArea();
  return area.bottom() - share * area.height();
}

Ticks CurveChart::valueAxis() const {
  const int most = std::max(plotArea().height() / (fontMetrics().height() * 3 / 2), 2);
  if (!isLogarithmic_) return scaleTicks(range_, std::min(most, 6));
  const auto span = static_cast<int>(range_.high - range_.low);
  const int every = (span + most - 1) / most;
  Ticks ticks;
  if (hasZeroLine_) ticks.push_back({0, "0"});
  for (int below = 0; below <= span - (hasZeroLine_ ? every : 0); below += every)
    ticks.push_back(
        {shareOf(range_.high - below, range_), qt(rounded(std::pow(10, range_.high - below), 4))});
  return ticks;
}

void CurveChart::drawBands(QPainter& painter) const {
  const auto fill = [&](const QRect& band, const QColor& colour, double share) {
    painter.fillRect(band, theme::blend(palette().color(QPalette::Base), colour, share));
  };
  if (current_) fill(columnRect(*current_).adjusted(-1, 0, 1, 0), theme::accent(palette()), 0.2);
  fill(shadedRect(), theme::severityColour(Severity::Error, palette()), 0.18);
}

void CurveChart::drawBound(QPainter& painter) const {
  if (bound_.empty()) return;
  QPolygonF line{QPointF(xOf(0), yOf(bound_.front()))};
  for (int column = 0; column < std::ssize(bound_); ++column)
    line << QPointF(xOf(column + 0.5), yOf(bound_[column]));
  line << QPointF(xOf(static_cast<double>(bound_.size())), yOf(bound_.back()));
  const QPen dashes(theme::faintText(palette()), 1.2, Qt::DashLine);
  painter.setPen(dashes);
  painter.drawPolyline(line);

  // Its key stands in the title's line, where it hides nothing.
  constexpr int kSampleLength = 22;
  const int baseline = fontMetrics().ascent() + 4;
  const int left = plotArea().right() - fontMetrics().horizontalAdvance(boundLabel_);
  const double middle = baseline - fontMetrics().xHeight() / 2.0;
  if (left - kSampleLength - theme::kMargin < titleEnd()) return;
  painter.drawLine(QPointF(left - kSampleLength - 4, middle), QPointF(left - 4, middle));
  painter.drawText(left, baseline, boundLabel_);
}

void CurveChart::drawPlot(QPainter& painter) const {
  drawBands(painter);
  const Ticks ticks = valueAxis();
  paintGrid(painter, plotArea(), {}, ticks, palette());
  paintLeftAxis(painter, plotArea(), ticks, palette());
  painter.setRenderHint(QPainter::Antialiasing);
  drawBound(painter);
  const QColor colour = theme::accent(palette());
  const bool hasRoomForDots = plotArea().width() > 6 * std::ssize(points_);
  std::optional<QPointF> last;
  for (const Point& point : points_) {
    const double value = point.value.value_or(0);
    const QPointF place(xOf(point.position), yOf(value));
    const bool isOnLine = point.value && std::isfinite(value);
    painter.setPen(QPen(colour, 1.5));
    if (last && isOnLine) painter.drawLine(*last, place);
    painter.setPen(Qt::NoPen);
    painter.setBrush(isOnLine ? colour : QColor(ColourScale::kNan));
    if (point.value && (hasRoomForDots || !isOnLine || !last)) painter.drawEllipse(place, 2.5, 2.5);
    last = isOnLine ? std::optional(place) : std::nullopt;
  }
}

std::optional<TileMap::Tile> CurveChart::tileAt(QPoint point) const {
  const auto column = columnAt(point);
  if (!column || !describe_) return std::nullopt;
  return Tile{columnRect(*column), column, describe_(*column)};
}

}  // namespace loupe
