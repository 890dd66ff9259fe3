#pragma once

#include <span>

#include "model/meaning/names/layer_grid.h"
#include "views/parts/plot/legend.h"
#include "views/parts/plot/tile_map.h"

namespace loupe {

/// Draws a LayerGrid: for each stack a row for each role and a column for each layer, then what lies outside
/// the layers, all in the order of running. It grows to fill its room. What a cell shows is left to the
/// subclass.
class GridMap : public TileMap {
  Q_OBJECT

public:
  using Items = std::span<const int>;

  using TileMap::TileMap;

  QRect rectOf(int item) const;
  std::optional<Tile> tileAt(QPoint point) const override;

protected:
  void setGrid(LayerGrid grid);

  /// Of several items in a cell, such as a layer's experts, the one that it stands for.
  virtual int representativeOf(Items items) const = 0;
  virtual Swatch swatchOf(int item) const = 0;
  virtual QString describe(int item) const = 0;
  /// Neighbours with the same label share it.
  virtual QString labelOf(Items /*items*/) const { return {}; }
  /// Written in the cell if it fits there.
  virtual QString numberOf(int /*item*/) const { return {}; }

  void draw(QPainter& painter, const QRect& dirty) const override;
  /// A stack's layer numbers stay there while its rows scroll by.
  QRect coveredArea() const override;
  void moveEvent(QMoveEvent* event) override;

private:
  struct Line {
    QString title;
    /// Null outside the layers.
    const LayerGrid::Stack* stack;
    /// Null for a heading.
    const LayerGrid::Row* row;
  };

  void addLines(const QString& heading, const LayerGrid::Stack* stack,
                const std::vector<LayerGrid::Row>& rows);
  int leastLineHeight() const;
  int lineHeight() const;
  int topOfLine(int line) const;
  int lineAt(int y) const;
  double cellWidth(const Line& line) const;
  QRect rectAt(int line, int layer) const;
  void pinHeading(QPainter& painter, const QRect& band) const;
  void drawCell(QPainter& painter, const QRect& cell, int item, bool withNumber) const;
  void markHoles(QPainter& painter, int line) const;
  void drawHeading(QPainter& painter, int line) const;
  void drawLabels(QPainter& painter, int line) const;

  LayerGrid grid_;
  std::vector<Line> lines_;
  int titleWidth_ = 0;
  int mostLayers_ = 1;
};

}  // namespace loupe
