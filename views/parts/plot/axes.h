#pragma once

#include <QRectF>
#include <QString>
#include <vector>

#include "model/answers/analysis/statistics.h"

class QPainter;
class QPalette;

namespace loupe {

struct Tick {
  double position;  ///< from 0 at the left or bottom to 1
  QString label;
};
using Ticks = std::vector<Tick>;

/// Where a value lies in a range, from 0 to 1. The middle, if the range is a single value.
double shareOf(double value, Interval range);
double valueAt(double share, Interval range);
/// A number from the range, with the digits that tell it from one a `parts`-th of the range away.
QString numberWithin(double value, Interval range, double parts, int leastDigits = 1);

/// At most about `most` round numbers.
Ticks valueTicks(Interval range, int most);
/// The same, but the ends of the range where a lone round number would give no scale.
Ticks scaleTicks(Interval range, int most);
/// Round indexes, each at the middle of its cell. The range is in cells, and may run downwards.
Ticks indexTicks(Interval range, int most);

void paintBottomAxis(QPainter& painter, const QRectF& area, const Ticks& ticks, const QPalette& palette);
void paintLeftAxis(QPainter& painter, const QRectF& area, const Ticks& ticks, const QPalette& palette);
void paintGrid(QPainter& painter, const QRectF& area, const Ticks& bottom, const Ticks& upright,
               const QPalette& palette);

}  // namespace loupe
