#pragma once

#include "views/pages/run/step_axis.h"
#include "views/parts/plot/column_chart.h"
#include "views/parts/plot/legend.h"

namespace loupe {

/// Layers by steps. An item is a cell.
class RunMap : public ColumnChart {
  Q_OBJECT

public:
  explicit RunMap(Legend& legend);

  /// Of these tensors alone.
  void display(std::shared_ptr<const Series> series, const std::vector<int>& tensors, StepMeasure measure);
  int labelWidth() const;

  std::optional<Tile> tileAt(QPoint point) const override;

signals:
  void cellClicked(int step, int tensor);

protected:
  void drawPlot(QPainter& painter) const override;

private:
  struct Cell {
    std::optional<double> value;
    /// The one that the cell stands for.
    int tensor = 0;
    bool hasNan = false;
  };

  struct Row {
    QString title;
    std::vector<int> tensors;
    std::vector<Cell> cells;
  };

  Cell cellOf(const Row& row, int step) const;
  bool isTrouble(const Cell& cell, int step) const;
  void fitColours();
  QBrush brushOf(const Cell& cell) const;
  QRect cellRect(int row, int step) const;

  Legend& legend_;
  std::shared_ptr<const Series> series_;
  StepMeasure measure_ = StepMeasure::Rms;
  std::vector<Row> rows_;
  /// Of the logarithms.
  ColourScale scale_;
};

}  // namespace loupe
