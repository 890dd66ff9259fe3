#pragma once

#include <QImage>
#include <memory>

#include "model/analysis/cell_values.h"
#include "model/session/cached_tensor.h"
#include "views/plot/colour_scale.h"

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

}  // namespace loupe
