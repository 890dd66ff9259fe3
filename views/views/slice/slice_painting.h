#pragma once

#include <QImage>
#include <memory>

#include "model/answers/analysis/raster.h"
#include "model/live/session/cached_tensor.h"
#include "views/parts/plot/colour_scale.h"
#include "views/views/slice/viewport.h"

class QPainter;
class QPalette;

namespace loupe {

/// A picture as it goes on screen.
struct Frame {
  /// A bucket that would be easy to miss.
  struct Mark {
    int64_t y;
    int64_t x;
    /// One of a few gets a ring; one of many, a dot.
    bool isRinged = false;
  };

  std::shared_ptr<const Picture> picture;
  /// The picture's own, or one that it shares with the other side of a pair.
  Contrast contrast;
  /// Set when the cells are large enough to show their numbers.
  std::shared_ptr<const CellValues> numbers;
  /// The NaNs, infinities and spikes, unless there are so many that they show by themselves.
  std::vector<Mark> marks;
  /// Says which kinds of value that are not finite occur.
  Bucket specials;
  QImage image;

  Frame() = default;
  explicit Frame(std::shared_ptr<const Picture> source,
                 std::shared_ptr<const CellValues> cellValues = nullptr);

  explicit operator bool() const { return picture != nullptr; }
  const Raster& raster() const { return picture->raster; }
  void colour(const ColourScale& scale);
};

/// The parts of a slice's picture. The caller clips them to the viewport.
struct SlicePainter {
  QPainter& painter;
  const Viewport& viewport;
  const QPalette& palette;

  void heatMap(const Frame& frame) const;
  void numbers(const Frame& frame) const;
  void marks(const Frame& frame) const;
  /// Across the picture, before each `step`-th row or column.
  void boundaries(Qt::Orientation lines, int64_t step, int64_t cells, const QPen& pen) const;
  /// A single row as a curve, or as the band between its extremes where a pixel holds several cells.
  void line(const Frame& frame, Interval range) const;
  /// Each of these takes its part of a line above the picture, if it fits, and leaves the rest in `room`.
  void colourBar(QRectF& room, const ColourScale& scale) const;
  void legend(QRectF& room, const Frame& frame) const;
  /// A remark over the top right of the picture.
  void badge(const QString& text) const;
};

}  // namespace loupe
