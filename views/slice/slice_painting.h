#pragma once

#include "views/slice/frame.h"
#include "views/slice/viewport.h"

class QPainter;
class QPalette;

namespace loupe {

/// The parts of a slice's picture. The caller clips them to the viewport.
struct SlicePainter {
  QPainter& painter;
  const Viewport& viewport;
  const QPalette& palette;

  void heatMap(const Frame& frame) const;
  void numbers(const Frame& frame) const;
  void marks(const Frame& frame) const;
  /// A single row as a curve, or as the band between its extremes where a pixel holds several cells.
  void line(const Frame& frame, Interval range) const;
  void colourBar(const QRectF& bar, const ColourScale& scale) const;
  /// Names the colours of NaN and the infinities, from `corner` rightwards.
  void legend(QPointF corner, const Bucket& specials) const;
  /// A remark over the top right of the picture.
  void badge(const QString& text) const;
};

}  // namespace loupe
