#pragma once

#include <QColor>
#include <QRectF>
#include <memory>
#include <vector>

class QPainter;

namespace loupe {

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

/// Draws the series of a `Chart`, which lie in a square from 0 to 1. Setting a series replaces all others.
class ChartBackEnd {
public:
  /// The share of its row that a bar fills.
  static constexpr double kBarThickness = 0.68;

  virtual ~ChartBackEnd() = default;

  /// Later ones lie over earlier ones.
  virtual void setSteps(const std::vector<Steps>& all) = 0;
  /// There is at least one layer, and each has a length for every bar.
  virtual void setStackedBars(const std::vector<BarLayer>& layers) = 0;
  /// Stretches the square over `area`, which is not empty.
  virtual void paint(QPainter& painter, const QRectF& area) = 0;
};

/// The build links one of two definitions: that in `with_qt_charts`, or that in `without_qt_charts`.
std::unique_ptr<ChartBackEnd> makeChartBackEnd();

}  // namespace loupe
