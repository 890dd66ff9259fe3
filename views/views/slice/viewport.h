#pragma once

#include <QRectF>

#include "model/answers/analysis/raster.h"

namespace loupe {

/// Which part of a plane shows where on screen. Positions in cells have x for the column and y for the row.
class Viewport {
public:
  /// Where the user has zoomed and panned to.
  struct Focus {
    double pixelsPerCell = 0;  ///< less than fits means "fit"
    QPointF centre;
  };

  /// Keeps the focus if the sizes stay the same. A single row always takes the area's full height.
  void setCells(int64_t rows, int64_t columns);
  void setArea(const QRectF& area) { area_ = area; }

  const Focus& focus() const { return focus_; }
  void setFocus(const Focus& focus) { focus_ = focus; }
  /// The cell under `anchor` stays there.
  void zoomBy(double factor, QPointF anchor);
  void panBy(QPointF pixels);

  QSizeF cellSize() const;
  QPointF centre() const;
  QPointF toCells(QPointF pixel) const;
  QRectF rectOf(const Patch& patch) const;
  /// The part of the area that the plane covers.
  QRectF coveredArea() const;
  /// Text is fitted to this, since a number cut off by the edge would read as another.
  QRectF visibleRectOf(const Patch& patch) const { return rectOf(patch) & coveredArea(); }
  /// The visible cells, in buckets of at least a pixel, so that drawing them drops none.
  Raster::Request request() const;

  static constexpr double kLargestCell = 150;

private:
  QSizeF fittedCellSize() const;
  double zoom() const;

  int64_t rows_ = 1;
  int64_t columns_ = 1;
  QRectF area_{0, 0, 1, 1};
  Focus focus_;
};

}  // namespace loupe
