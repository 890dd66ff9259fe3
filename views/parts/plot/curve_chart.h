#pragma once

#include <functional>

#include "views/parts/plot/column_chart.h"

namespace loupe {

/// One line over the columns. Its items are the columns.
class CurveChart : public ColumnChart {
  Q_OBJECT

public:
  struct Point {
    /// See `xOf`.
    double position = 0;
    /// Nothing leaves a gap. NaN and infinity are marked at the top.
    std::optional<double> value;
  };

  enum class Scale : uint8_t { Linear, Logarithmic };

  using ColumnChart::ColumnChart;

  /// On a logarithmic scale, zeros lie on the bottom edge.
  void setCurve(std::vector<Point> points, Scale scale, std::function<QString(int column)> describe);
  /// A dashed line with a value for each column, which the curve is to be seen against. It may be empty.
  void setBound(std::vector<double> values, const QString& label);
  void setCurrent(std::optional<int> column);

  std::optional<Tile> tileAt(QPoint point) const override;

protected:
  void drawPlot(QPainter& painter) const override;

private:
  void fitRange();
  double yOf(double value) const;
  Ticks valueAxis() const;
  void drawBands(QPainter& painter) const;
  void drawBound(QPainter& painter) const;

  std::vector<Point> points_;
  std::vector<double> bound_;
  QString boundLabel_;
  bool isLogarithmic_ = false;
  bool hasZeroLine_ = false;
  /// Of the exponents, on a logarithmic scale.
  Interval range_;
  std::function<QString(int)> describe_;
  std::optional<int> current_;
};

}  // namespace loupe
