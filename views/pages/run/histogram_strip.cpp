#include "views/pages/run/histogram_strip.h"

#include <QPainter>
#include <algorithm>
#include <numeric>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/pages/run/step_axis.h"
#include "views/parts/theme/theme.h"

namespace loupe {

HistogramStrip::HistogramStrip() : ColumnChart(tr("Histograms over time")) {
  setTitle(tr("Histograms"));
}

void HistogramStrip::display(std::shared_ptr<const Series> series, HistogramsOverTime histograms) {
  series_ = std::move(series);
  histograms_ = std::move(histograms);
  setStepColumns(*this, *series_);
}

QString HistogramStrip::outsideText(int step) const {
  const HistogramsOverTime::Column& column = histograms_.columns[step];
  const int64_t all = std::reduce(column.counts.begin(), column.counts.end(), column.outside);
  if (100 * column.outside <= all) return {};
  return tr("%1% out").arg(100 * column.outside / all);
}

void HistogramStrip::drawColumn(QPainter& painter, int step) const {
  const std::vector<int64_t>& counts = histograms_.columns[step].counts;
  const QRectF cell = columnRect(step);
  if (counts.empty()) return painter.fillRect(cell, QBrush(theme::rule(palette()), Qt::BDiagPattern));
  // Each fills its column, less the share of its values that lie outside.
  const auto inside = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  const double fullest = static_cast<double>(std::ranges::max(counts)) *
                         (inside + static_cast<double>(histograms_.columns[step].outside)) / inside;
  const double height = cell.height() / static_cast<double>(counts.size());
  for (double top = cell.bottom() - height; const int64_t count : counts) {
    const double width = std::max(0.9 * cell.width() * static_cast<double>(count) / fullest, 1.0);
    if (count > 0)
      painter.fillRect(QRectF(cell.center().x() - width / 2, top, width, height), theme::accent(palette()));
    top -= height;
  }
  const QString outside = outsideText(step);
  const QRectF label(cell.left(), cell.top(), cell.width(), fontMetrics().height());
  if (outside.isEmpty()) return;
  const QColor alarm = theme::severityColour(Severity::Error, palette());
  const bool fits = fontMetrics().horizontalAdvance(outside) <= cell.width();
  painter.fillRect(label, fits ? palette().color(QPalette::Base) : alarm);
  painter.setPen(alarm);
  if (fits) painter.drawText(label, Qt::AlignCenter, outside);
}

void HistogramStrip::drawPlot(QPainter& painter) const {
  if (histograms_.columns.empty()) return;
  const Ticks ticks =
      scaleTicks(histograms_.range, std::max(plotArea().height() / (2 * fontMetrics().height()), 2));
  paintGrid(painter, plotArea(), {}, ticks, palette());
  paintLeftAxis(painter, plotArea(), ticks, palette());
  for (int step = 0; step < columnCount(); ++step) drawColumn(painter, step);
}

std::optional<TileMap::Tile> HistogramStrip::tileAt(QPoint point) const {
  const auto step = columnAt(point);
  if (!step || histograms_.columns.empty()) return std::nullopt;
  const HistogramsOverTime::Column& column = histograms_.columns[*step];
  const QString fact = column.counts.empty()
                           ? tr("no finite value can be read")
                           : tr("%1 beyond the scale").arg(qt(plural(column.outside, "value")));
  return Tile{columnRect(*step), step, stepText(*series_, *step) + '\n' + fact};
}

}  // namespace loupe
