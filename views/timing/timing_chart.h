#pragma once

#include "model/tensor/phases.h"
#include "views/common/chart.h"

namespace loupe {

QColor colourOf(Phase phase);

/// Named bars, each a stack of phases, on one scale of time.
class TimingChart : public Chart {
  Q_OBJECT

public:
  struct Bar {
    QString name;
    PhaseTimes phases;
    int64_t bytes = 0;
  };

  using Chart::Chart;

  /// The scale reaches `longest` milliseconds.
  void setBars(std::vector<Bar> bars, double longest);
  const std::vector<Bar>& bars() const { return bars_; }
  int heightFor(int bars) const;
  int barsThatFit() const;

signals:
  /// -1 when the pointer is over none.
  void barHovered(int bar);
  void barActivated(int bar);
  void resized();

protected:
  QRectF plotArea() const override;
  Ticks bottomTicks() const override;
  void paintOverlay(QPainter& painter) const override;

  void resizeEvent(QResizeEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void leaveEvent(QEvent* event) override;

private:
  int rowHeight() const { return fontMetrics().height() + 9; }
  int barAt(const QMouseEvent& event) const;

  std::vector<Bar> bars_;
  double longest_ = 1;
};

}  // namespace loupe
