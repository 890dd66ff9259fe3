#pragma once

#include "model/answers/series/histograms.h"
#include "views/parts/plot/column_chart.h"

namespace loupe {

/// An upright histogram for each step, all on one scale. Its items are the steps.
class HistogramStrip : public ColumnChart {
  Q_OBJECT

public:
  HistogramStrip();

  void display(std::shared_ptr<const Series> series, HistogramsOverTime histograms);
  const HistogramsOverTime& histograms() const { return histograms_; }

  std::optional<Tile> tileAt(QPoint point) const override;

protected:
  void drawPlot(QPainter& painter) const override;

private:
  void drawColumn(QPainter& painter, int step) const;
  /// Such as "37% beyond", or empty.
  QString outsideText(int step) const;

  std::shared_ptr<const Series> series_;
  HistogramsOverTime histograms_;
};

}  // namespace loupe
