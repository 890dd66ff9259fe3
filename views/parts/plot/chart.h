#pragma once

#include <QChartView>

#include "views/parts/plot/axes.h"

namespace loupe {

/// The one place that knows Qt Charts. It draws the series, in a square from 0 to 1; the axes are our own, so
/// that any range of doubles works and every view's axes look alike.
class Chart : public QChartView {
  Q_OBJECT

public:
  /// Filled steps. `edges` has one more entry than `heights`.
  struct Steps {
    std::vector<double> edges;
    std::vector<double> heights;
    QColor colour;
  };

  /// One colour's length in each of the bars, from the top bar down.
  struct BarLayer {
    std::vector<double> lengths;
    QColor colour;
  };

  Chart();

protected:
  void setSteps(const std::vector<Steps>& all);
  void setStackedBars(const std::vector<BarLayer>& layers);

  /// The room that the plot leaves for labels.
  virtual QRectF plotArea() const = 0;
  virtual Ticks bottomTicks() const = 0;
  virtual Ticks leftTicks() const { return {}; }
  virtual void paintOverlay(QPainter& painter) const = 0;
  /// Call when `plotArea` or the ticks have changed.
  void relayout();

  bool event(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void drawBackground(QPainter* painter, const QRectF& exposed) override;
  void drawForeground(QPainter* painter, const QRectF& exposed) override;

private:
  void attach(QAbstractSeries* series, Interval upright);
};

}  // namespace loupe
