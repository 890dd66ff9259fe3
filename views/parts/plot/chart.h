#pragma once

#include <QWidget>

#include "views/parts/chart_back_end/common/chart_back_end.h"
#include "views/parts/plot/axes.h"

namespace loupe {

/// A back end draws the series, in a square from 0 to 1. The axes are our own, so that any range of doubles
/// works and every view's axes look alike.
class Chart : public QWidget {
  Q_OBJECT

public:
  explicit Chart(std::unique_ptr<ChartBackEnd> backEnd = makeChartBackEnd());

  QSize minimumSizeHint() const override;

protected:
  void setSteps(const std::vector<Steps>& all);
  void setStackedBars(const std::vector<BarLayer>& layers);

  /// The room that the plot leaves for labels.
  virtual QRectF plotArea() const = 0;
  virtual Ticks bottomTicks() const = 0;
  virtual Ticks leftTicks() const { return {}; }
  virtual void paintOverlay(QPainter& painter) const = 0;

  void paintEvent(QPaintEvent* event) override;

private:
  std::unique_ptr<ChartBackEnd> backEnd_;
};

}  // namespace loupe
