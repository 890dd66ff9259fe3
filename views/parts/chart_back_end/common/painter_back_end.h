#pragma once

#include "views/parts/chart_back_end/common/chart_back_end.h"

namespace loupe {

/// Needs only QPainter. Every build has it, so that a test can compare it with Qt Charts.
class PainterBackEnd : public ChartBackEnd {
public:
  void setSteps(const std::vector<Steps>& all) override;
  void setStackedBars(const std::vector<BarLayer>& layers) override;
  void paint(QPainter& painter, const QRectF& area) override;

private:
  /// Both kinds of series are made of rectangles, here in the square from 0 to 1, with y running down.
  struct Block {
    QRectF rect;
    QColor colour;
  };

  std::vector<Block> blocks_;
};

}  // namespace loupe
