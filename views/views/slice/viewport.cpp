#include "views/views/slice/viewport.h"

#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// Cells are square, unless that would leave a sliver of less than this share of the area.
constexpr double kThinnestShare = 0.18;
/// Or squeeze a side that has more cells than this into fewer pixels.
constexpr double kShortestSqueezedSide = 120;
/// Cells smaller than a pixel stretch up to this much where there is room, since more of them then show.
constexpr double kMostStretch = 2;
constexpr double kLargestFittedCell = 96;
constexpr double kLinePointsPerPixel = 2;

double clampedCentre(double centre, double cells, double visibleCells) {
  return visibleCells >= cells ? cells / 2 : std::clamp(centre, visibleCells / 2, cells - visibleCells / 2);
}

/// Buckets start at multiples of their size, so that panning does not reshuffle them.
Range bucketedRange(double from, double to, int64_t cells, int64_t perBucket) {
  const int64_t first = std::clamp<int64_t>(static_cast<int64_t>(from), 0, cells - 1) / perBucket * perBucket;
  const int64_t end = divideRoundingUp(static_cast<int64_t>(std::ceil(to)), perBucket) * perBucket;
  return {first, std::clamp(end, first + 1, cells) - first};
}

}  // namespace

void Viewport::setCells(int64_t rows, int64_t columns) {
  if (rows != rows_ || columns != columns_) focus_ = {};
  rows_ = rows;
  columns_ = columns;
}

QSizeF Viewport::fittedCellSize() const {
  const QSizeF filling(area_.width() / columns_, area_.height() / rows_);
  if (rows_ == 1) return filling;
  const double square = std::min({filling.width(), filling.height(), kLargestFittedCell});
  const auto side = [&](double fill, double cells) {
    const bool isSliver = square < kThinnestShare * fill ||
                          (cells > kShortestSqueezedSide && square * cells < kShortestSqueezedSide);
    return isSliver ? std::min(fill, kLargestFittedCell)
                    : std::max(square, std::min({fill, kMostStretch * square, 1.0}));
  };
  return {side(filling.width(), columns_), side(filling.height(), rows_)};
}

double Viewport::zoom() const {
  const QSizeF fitted = fittedCellSize();
  const double least = rows_ == 1 ? fitted.width() : std::min(fitted.width(), fitted.height());
  return std::max(std::min(focus_.pixelsPerCell, kLargestCell), least);
}

/// A stretched side waits for the other to catch up; from then on the cells are square.
QSizeF Viewport::cellSize() const {
  return fittedCellSize().expandedTo({zoom(), rows_ == 1 ? 0 : zoom()});
}

QPointF Viewport::centre() const {
  const QSizeF cell = cellSize();
  return {clampedCentre(focus_.centre.x(), columns_, area_.width() / cell.width()),
          clampedCentre(focus_.centre.y(), rows_, area_.height() / cell.height())};
}

QPointF Viewport::toCells(QPointF pixel) const {
  const QSizeF cell = cellSize();
  const QPointF offset = pixel - area_.center();
  return centre() + QPointF(offset.x() / cell.width(), offset.y() / cell.height());
}

void Viewport::zoomBy(double factor, QPointF anchor) {
  const QPointF cell = toCells(anchor);
  focus_.pixelsPerCell = zoom() * factor;
  if (zoom() > focus_.pixelsPerCell) focus_.pixelsPerCell = 0;
  focus_.centre = centre() + cell - toCells(anchor);
}

void Viewport::panBy(QPointF pixels) {
  focus_.centre = toCells(area_.center() - pixels);
}

QRectF Viewport::rectOf(const Patch& patch) const {
  const QSizeF cell = cellSize();
  const QPointF corner = QPointF(patch.columns.start, patch.rows.start) - centre();
  return {area_.center() + QPointF(corner.x() * cell.width(), corner.y() * cell.height()),
          QSizeF(patch.columns.count * cell.width(), patch.rows.count * cell.height())};
}

QRectF Viewport::coveredArea() const {
  return rectOf({{.count = rows_}, {.count = columns_}}) & area_;
}

Raster::Request Viewport::request() const {
  const QSizeF cell = cellSize();
  const auto perBucket = [](double pixels) {
    return std::max<int64_t>(static_cast<int64_t>(std::ceil(1 / pixels - 1e-9)), 1);
  };
  const QPointF first = toCells(area_.topLeft());
  const QPointF last = toCells(area_.bottomRight());
  const int64_t rowsPerBucket = perBucket(cell.height());
  // A line loses nothing by having several points to a pixel.
  const int64_t columnsPerBucket = perBucket(cell.width() * (rows_ == 1 ? kLinePointsPerPixel : 1));
  return {{bucketedRange(first.y(), last.y(), rows_, rowsPerBucket),
           bucketedRange(first.x(), last.x(), columns_, columnsPerBucket)},
          rowsPerBucket,
          columnsPerBucket};
}

}  // namespace loupe
