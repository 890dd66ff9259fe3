#pragma once

#include "views/parts/plot/chart.h"

namespace loupe {

/// Singular values as bars, one of which the pointer or the keys can mark.
class SpectrumChart : public Chart {
  Q_OBJECT

public:
  /// Largest first, and not all zero.
  void setValues(std::vector<double> values, bool logarithmic);

signals:
  /// -1 if none is.
  void valueMarked(int position);

protected:
  QRectF plotArea() const override;
  Ticks bottomTicks() const override;
  Ticks leftTicks() const override;
  void paintOverlay(QPainter& painter) const override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

private:
  double heightOf(double value) const;
  void mark(int position);

  std::vector<double> values_;
  /// The range of the logarithms. Nothing for a linear scale.
  std::optional<Interval> decades_;
  int marked_ = -1;
};

}  // namespace loupe
