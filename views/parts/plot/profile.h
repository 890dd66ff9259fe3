#pragma once

#include <QRectF>
#include <span>

#include "model/answers/analysis/statistics.h"

class QColor;
class QPainter;

namespace loupe {

/// A number for each row or column of a plane, as bars from zero. A pixel that holds several shows their
/// extremes.
class Profile {
public:
  /// `visible` runs over the positions that span the strip, in cells. An upright strip has them from the top
  /// down.
  Profile(std::span<const double> values, Interval visible, const QRectF& strip, Qt::Orientation orientation);

  /// Of the visible values, and zero.
  Interval range() const { return range_; }
  void paint(QPainter& painter, const QColor& colour) const;

private:
  QRectF strip_;
  Qt::Orientation orientation_;
  std::vector<Interval> bars_;
  Interval range_;
};

}  // namespace loupe
