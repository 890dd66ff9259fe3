#include "views/parts/plot/chart.h"

#include <QPainter>

namespace loupe {

Chart::Chart(std::unique_ptr<ChartBackEnd> backEnd) : backEnd_(std::move(backEnd)) {
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  setFocusPolicy(Qt::TabFocus);
  setMouseTracking(true);
}

QSize Chart::minimumSizeHint() const {
  // The labels take three lines, and the plot needs some room beside them.
  const int side = 4 * fontMetrics().height();
  return {side, side};
}

void Chart::setSteps(const std::vector<Steps>& all) {
  backEnd_->setSteps(all);
  update();
}

void Chart::setStackedBars(const std::vector<BarLayer>& layers) {
  backEnd_->setStackedBars(layers);
  update();
}

void Chart::paintEvent(QPaintEvent* /*event*/) {
  const QRectF area = plotArea();
  const Ticks bottom = bottomTicks();
  const Ticks left = leftTicks();
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  paintGrid(painter, area, bottom, left, palette());
  if (!area.isEmpty()) backEnd_->paint(painter, area);
  paintBottomAxis(painter, area, bottom, palette());
  paintLeftAxis(painter, area, left, palette());
  paintOverlay(painter);
}

}  // namespace loupe
