#pragma once

#include "views/parts/plot/axes.h"
#include "views/parts/plot/tile_map.h"

namespace loupe {

/// A plot with a column for each of some things in a row, such as the steps of a run. Charts with the same
/// columns and margin line up under each other.
class ColumnChart : public TileMap {
  Q_OBJECT

public:
  /// Where the fault may have come about. The second runs from the middle of one column to that of the next.
  enum class Shade : uint8_t { Column, SinceColumnBefore };

  using TileMap::TileMap;

  /// Labels are left out where they would collide, and an empty one always.
  void setColumns(QStringList labels);
  /// The room for the labels on the left.
  void setMargin(int margin);
  void setTitle(const QString& title);
  /// The one that is at fault.
  void setMarked(std::optional<int> column, Shade shade = Shade::Column);

protected:
  int columnCount() const { return static_cast<int>(labels_.size()); }
  /// Empty if no column is marked.
  QRect shadedRect() const;
  QRect plotArea() const;
  int titleEnd() const { return plotArea().left() + fontMetrics().horizontalAdvance(title_); }
  /// Column 0 spans the positions from 0 to 1.
  double xOf(double position) const;
  /// At least a pixel wide.
  QRect columnRect(int column) const;
  std::optional<int> columnAt(QPoint point) const;

  virtual void drawPlot(QPainter& painter) const = 0;
  void draw(QPainter& painter, const QRect& dirty) const final;

private:
  Ticks columnTicks() const;

  QStringList labels_;
  QString title_;
  int margin_ = fontMetrics().horizontalAdvance("0.000000") + 12;
  std::optional<int> marked_;
  Shade shade_ = Shade::Column;
};

}  // namespace loupe
