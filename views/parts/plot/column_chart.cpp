#include "views/parts/plot/column_chart.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "views/parts/theme/theme.h"

namespace loupe {

void ColumnChart::setColumns(QStringList labels) {
  labels_ = std::move(labels);
  redraw();
}

void ColumnChart::setMargin(int margin) {
  margin_ = margin;
  redraw();
}

void ColumnChart::setTitle(const QString& title) {
  title_ = title;
  update();
}

void ColumnChart::setMarked(std::optional<int> column, Shade shade) {
  marked_ = column;
  shade_ = shade;
  update();
}

QRect ColumnChart::shadedRect() const {
  if (!marked_) return {};
  const QRect column = columnRect(*marked_).adjusted(-1, 0, 1, 0);
  return shade_ == Shade::Column ? column : column.translated(-column.width() / 2, 0) & plotArea();
}

QRect ColumnChart::plotArea() const {
  const int line = fontMetrics().height();
  return rect().adjusted(margin_, title_.isEmpty() ? theme::kSpacing : line + theme::kSpacing,
                         -theme::kMargin, -line - theme::kSpacing);
}

double ColumnChart::xOf(double position) const {
  return plotArea().left() + position / std::max(columnCount(), 1) * plotArea().width();
}

QRect ColumnChart::columnRect(int column) const {
  const auto left = static_cast<int>(xOf(column));
  return {left, plotArea().top(), std::max(static_cast<int>(xOf(column + 1)) - left, 1), plotArea().height()};
}

std::optional<int> ColumnChart::columnAt(QPoint point) const {
  if (labels_.isEmpty() || !plotArea().contains(point)) return std::nullopt;
  const double share = (point.x() + 0.999 - plotArea().left()) / plotArea().width();
  return std::min(static_cast<int>(share * columnCount()), columnCount() - 1);
}

Ticks ColumnChart::columnTicks() const {
  Ticks ticks;
  int widest = 0;
  for (int column = 0; column < columnCount(); ++column) {
    if (labels_[column].isEmpty()) continue;
    ticks.push_back({(column + 0.5) / columnCount(), labels_[column]});
    widest = std::max(widest, fontMetrics().horizontalAdvance(labels_[column]));
  }
  const int fitting = std::max(plotArea().width() / (widest + theme::kMargin), 1);
  const size_t every = (ticks.size() + fitting - 1) / fitting;
  Ticks kept;
  for (size_t tick = 0; tick < ticks.size(); tick += every) kept.push_back(ticks[tick]);
  return kept;
}

void ColumnChart::draw(QPainter& painter, const QRect& /*dirty*/) const {
  if (labels_.isEmpty() || plotArea().isEmpty()) return;
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(plotArea().left(), fontMetrics().ascent() + 4,
                   fontMetrics().elidedText(title_, Qt::ElideMiddle, plotArea().width()));
  painter.save();
  drawPlot(painter);
  painter.restore();
  paintBottomAxis(painter, plotArea(), columnTicks(), palette());
}

}  // namespace loupe
