#pragma once

#include "model/answers/mix/mix.h"
#include "views/parts/plot/column_chart.h"

namespace loupe {

/// One parent's share in each layer, with a line for attention and one for the feed-forward part.
class ShareChart : public ColumnChart {
  Q_OBJECT

public:
  ShareChart();

  /// Of the stack with the most tensors. It hides itself if there are no layers.
  void display(const Mix& mix, size_t parent, const QString& nameOfParent);
  std::optional<Tile> tileAt(QPoint point) const override;

protected:
  void drawPlot(QPainter& painter) const override;

private:
  struct Line {
    QString part;
    /// By column.
    std::vector<std::optional<double>> shares;
  };

  void drawLine(QPainter& painter, const Line& line, const QColor& colour) const;
  void drawKey(QPainter& painter) const;

  std::vector<int> layers_;
  std::vector<Line> lines_;
  Interval range_;
};

}  // namespace loupe
