#pragma once

#include "views/parts/plot/tile_map.h"
#include "views/views/adapter/update_colours.h"

namespace loupe {

/// The updates of a diffusion model's adapter: a column for each block, and a row for each role under one for
/// the whole block. It shrinks to fit, rather than scroll. Its items are the targets.
class BlockMap : public TileMap {
  Q_OBJECT

public:
  BlockMap() : TileMap(tr("Updates by block")) {}

  void display(BlockGrid grid, UpdateColoursPtr colours);
  void clear() { display({}, nullptr); }
  /// "Down 1.0 is the strongest block: 15 times the median one". Empty until that is known.
  QString strongestText() const;

  std::optional<Tile> tileAt(QPoint point) const override;

protected:
  void draw(QPainter& painter, const QRect& dirty) const override;

private:
  /// The row of the whole blocks.
  static constexpr int kWhole = -1;

  int lineHeight() const { return fontMetrics().height(); }
  int rowHeight() const;
  QRect rectAt(size_t block, int row) const;
  int strongestIn(const BlockGrid::Block& block) const;
  void drawHeadings(QPainter& painter) const;
  void drawLabels(QPainter& painter) const;

  BlockGrid grid_;
  UpdateColoursPtr colours_;
  BlockStrengths strengths_;
  /// For each block, the number of its group.
  std::vector<int> groups_;
  /// Where each block starts and the last ends, in widths of a text encoder's layer.
  std::vector<int> edges_;
  int titleWidth_ = 0;
};

}  // namespace loupe
