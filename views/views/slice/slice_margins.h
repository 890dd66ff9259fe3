#pragma once

#include <QMargins>
#include <QString>
#include <memory>

#include "views/views/slice/slice_painting.h"

namespace loupe {

/// What stands along the rows, or along the columns, of a slice's picture.
struct SliceAxis {
  QString title;
  int64_t cells = 1;
  /// Heads, or other equal parts.
  int64_t groups = 1;
  /// False where a neighbour's numbers serve for this picture too.
  bool isNumbered = true;
  /// Of the profile. Empty if there is to be none.
  QString measure;
  /// One number for each cell. Null until they have been measured.
  std::shared_ptr<const std::vector<double>> profile;
};

/// Lays out and paints the axes and the profiles around a slice's picture.
struct SliceMargins {
  SliceAxis rows;
  SliceAxis columns;

  QMargins room(const QFontMetrics& metrics) const;
  /// A single row is a curve, whose upright axis has `lineRange`.
  void paint(const SlicePainter& paint, Interval lineRange) const;
};

}  // namespace loupe
