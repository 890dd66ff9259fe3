#pragma once

#include "model/base/tensor/phases.h"
#include "views/parts/plot/chart.h"

namespace loupe {

QColor colourOf(Phase phase);
/// For an axis of this width that starts at 0.
Ticks timeTicks(double longestMilliseconds, double pixels);

/// Named bars, each a stack of phases, on one scale of time.
class TimingChart : public Chart {
  Q_OBJECT

public:
  struct Bar {
    QString name;
    PhaseTimes phases;
    int64_t bytes = 0;
    /// Time that belongs to no phase.
    double rest = 0;

    double total() const { return phases.total() + rest; }
  };

  using Chart::Chart;

  /// Its height follows their number. Each bar is an object in Qt Charts, so they must be few.
  void setBars(std::vector<Bar> bars);
  const std::vector<Bar>& bars() const { return bars_; }
  /// Its name is set in bold. -1 for none.
  void setCurrentBar(int bar);

signals:
  /// -1 when the pointer is over none.
  void barHovered(int bar);
  void barClicked(int bar);
  void barActivated(int bar);

protected:
  QRectF plotArea() const override;
  Ticks bottomTicks() const override;
  void paintOverlay(QPainter& painter) const override;

  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusInEvent(QFocusEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

private:
  int rowHeight() const { return fontMetrics().height() + 6; }
  int barAt(const QMouseEvent& event) const;

  std::vector<Bar> bars_;
  double longest_ = 1;
  int current_ = -1;
  /// The one that the keys act on.
  int focused_ = 0;
};

}  // namespace loupe
