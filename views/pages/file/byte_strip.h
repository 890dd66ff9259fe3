#pragma once

#include "model/answers/health/examination.h"
#include "views/parts/plot/colour_scale.h"
#include "views/parts/plot/legend.h"
#include "views/parts/plot/tile_map.h"

namespace loupe {

/// A checkpoint's files from the first byte to the last, end to end. Its items are the tensors.
class ByteStrip : public TileMap {
  Q_OBJECT

public:
  ByteStrip();

  void display(std::shared_ptr<const Examination> model, const DTypeColours& colours);
  void clear();
  /// What the bytes are for, with the total of each use.
  std::vector<Legend::Entry> legendEntries() const;
  std::optional<Tile> tileAt(QPoint point) const override;

protected:
  void draw(QPainter& painter, const QRect& dirty) const override;
  void resizeEvent(QResizeEvent* event) override;

private:
  void lay();
  QBrush brushOf(ByteRun::Use use) const;

  std::shared_ptr<const Examination> model_;
  DTypeColours colours_;
  /// The runs that are wide enough to see. The later lie on top.
  std::vector<std::pair<QRect, const ByteRun*>> shown_;
};

}  // namespace loupe
