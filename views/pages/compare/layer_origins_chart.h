#pragma once

#include "model/answers/compare/results/relation.h"
#include "views/parts/plot/tile_map.h"

namespace loupe {

/// A's layers over B's, with a band from each of B's to the one that it comes from.
class LayerOriginsChart : public TileMap {
  Q_OBJECT

public:
  LayerOriginsChart();

  /// It hides itself if there are none.
  void display(std::vector<LayerOrigins> stacks);
  std::optional<Tile> tileAt(QPoint point) const override;

protected:
  void draw(QPainter& painter, const QRect& dirty) const override;

private:
  int cellHeight() const;
  int stackHeight() const;
  int captionWidth() const;
  QRect cellOf(size_t stack, size_t side, size_t position) const;
  QString captionOf(size_t stack, size_t side) const;
  void drawBands(QPainter& painter, size_t stack) const;
  void drawCells(QPainter& painter, size_t stack, size_t side) const;

  std::vector<LayerOrigins> stacks_;
};

}  // namespace loupe
