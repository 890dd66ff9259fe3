#include "views/parts/chart_back_end/common/painter_back_end.h"

#include <QPainter>

namespace loupe {

void PainterBackEnd::setSteps(const std::vector<Steps>& all) {
  blocks_.clear();
  for (const Steps& steps : all) {
    for (size_t i = 0; i < steps.heights.size(); ++i) {
      const QPointF topLeft(steps.edges[i], 1 - steps.heights[i]);
      const QPointF bottomRight(steps.edges[i + 1], 1);
      blocks_.push_back({QRectF(topLeft, bottomRight), steps.colour});
    }
  }
}

void PainterBackEnd::setStackedBars(const std::vector<BarLayer>& layers) {
  blocks_.clear();
  const size_t bars = layers.front().lengths.size();
  for (size_t bar = 0; bar < bars; ++bar) {
    const double thickness = kBarThickness / bars;
    const double top = (bar + 0.5) / bars - thickness / 2;
    double left = 0;
    for (const BarLayer& layer : layers) {
      blocks_.push_back({QRectF(left, top, layer.lengths[bar], thickness), layer.colour});
      left += layer.lengths[bar];
    }
  }
}

void PainterBackEnd::paint(QPainter& painter, const QRectF& area) {
  painter.save();
  painter.setClipRect(area, Qt::IntersectClip);
  painter.translate(area.topLeft());
  painter.scale(area.width(), area.height());
  for (const Block& block : blocks_) painter.fillRect(block.rect, block.colour);
  painter.restore();
}

}  // namespace loupe
