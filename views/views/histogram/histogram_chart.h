#pragma once

#include <memory>

#include "model/answers/analysis/histogram.h"
#include "views/parts/plot/chart.h"

namespace loupe {

/// Draws a histogram, and reports what the pointer does over it.
class HistogramChart : public Chart {
  Q_OBJECT

public:
  using Chart::Chart;

  /// The overlay, if there is one, has the same edges.
  void setHistogram(std::shared_ptr<const Histogram> histogram, const Histogram* overlay, bool logarithmic);
  const Histogram* histogram() const { return histogram_.get(); }
  QRectF plotArea() const override;

signals:
  /// -1 when the pointer is over none.
  void binHovered(int bin);
  void rangeChosen(Interval range);
  void resetWanted();

protected:
  Ticks bottomTicks() const override;
  Ticks leftTicks() const override;
  void paintOverlay(QPainter& painter) const override;

  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

private:
  Interval range() const { return {histogram_->edges.front(), histogram_->edges.back()}; }
  Steps stepsOf(const Histogram& histogram, const QColor& colour) const;
  double heightOf(double count) const;
  double shareAt(const QMouseEvent& event) const;
  /// Of the width, from the anchor to the hovered bin.
  Interval markedShares() const;
  void hover(int bin);

  std::shared_ptr<const Histogram> histogram_;
  bool logarithmic_ = false;
  double tallest_ = 1;
  int hoveredBin_ = -1;
  /// Where the range that the keys mark began.
  std::optional<int> anchorBin_;
  /// Where a drag began and where it is now, as shares of the width.
  std::optional<Interval> drag_;
};

}  // namespace loupe
