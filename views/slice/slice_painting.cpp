#include "views/slice/slice_painting.h"

#include <QPainter>
#include <QPalette>

#include "model/items/qt_text.h"
#include "views/plot/axes.h"
#include "views/theme/theme.h"

namespace loupe {
namespace {

constexpr double kRingRadius = 8;
constexpr double kDotRadius = 3;

/// The exact text if it fits, else as many digits as do. An integer is never shortened.
QString fittingText(const Scalar& value, const QFontMetrics& metrics, double width) {
  QString text = qt(exactText(value));
  for (int digits = 7; digits >= 1 && metrics.horizontalAdvance(text) > width; --digits)
    text = qt(roundedText(value, digits));
  return metrics.horizontalAdvance(text) > width ? "…" : text;
}

QColor specialColour(const Bucket& bucket) {
  return ColourScale().colourOf(bucket);
}

}  // namespace

Frame::Frame(std::shared_ptr<const Picture> source, std::shared_ptr<const CellValues> cellValues)
    : picture(std::move(source)), numbers(std::move(cellValues)) {
  constexpr size_t kMostRings = 24;
  // More than this many are a pattern, which shows by itself.
  constexpr size_t kMostDots = 2000;
  std::vector<Mark> spikes;
  std::vector<Mark> notFinite;
  for (int64_t y = 0; y < raster().height; ++y) {
    for (int64_t x = 0; x < raster().width; ++x) {
      const Bucket& bucket = raster().at(y, x);
      specials.nan |= bucket.nan;
      specials.plusInfinity |= bucket.plusInfinity;
      specials.minusInfinity |= bucket.minusInfinity;
      if (bucket.isAllFinite() && !picture->contrast.isSpike(bucket.furthestFrom(picture->contrast.centre)))
        continue;
      std::vector<Mark>& kind = bucket.isAllFinite() ? spikes : notFinite;
      if (kind.size() <= kMostDots) kind.push_back({y, x});
    }
  }
  for (const std::vector<Mark>* kind : {&spikes, &notFinite}) {
    if (kind->size() > kMostDots) continue;
    for (const Mark& mark : *kind) marks.push_back({mark.y, mark.x, kind->size() <= kMostRings});
  }
}

void Frame::colour(const ColourScale& scale) {
  if (!picture) return;
  image = QImage(static_cast<int>(raster().width), static_cast<int>(raster().height), QImage::Format_RGB32);
  for (int y = 0; y < image.height(); ++y) {
    auto* line = reinterpret_cast<QRgb*>(image.scanLine(y));
    for (int x = 0; x < image.width(); ++x) line[x] = scale.colourOf(raster().at(y, x));
  }
}

void SlicePainter::heatMap(const Frame& frame) const {
  if (!frame) return;
  // Each pixel is looked up by itself: QPainter's scaling drifts at high zoom and can drop the last row.
  const QRect target = viewport.visibleRectOf(frame.raster().request.patch).toRect();
  if (target.isEmpty()) return;
  const double ratio = painter.device()->devicePixelRatioF();
  QImage scaled(target.size() * ratio, QImage::Format_RGB32);
  const auto bucketAt = [&](int x, int y) {
    const Raster::Request& request = frame.raster().request;
    const QPointF cell = viewport.toCells(target.topLeft() + QPointF(x + 0.5, y + 0.5) / ratio);
    const auto along = [](double offset, int buckets) {
      return static_cast<int>(std::clamp(offset, 0.0, buckets - 1.0));
    };
    return QPoint(
        along((cell.x() - request.patch.columns.start) / request.columnsPerBucket, frame.image.width()),
        along((cell.y() - request.patch.rows.start) / request.rowsPerBucket, frame.image.height()));
  };
  std::vector<int> columns(scaled.width());
  for (int x = 0; x < scaled.width(); ++x) columns[x] = bucketAt(x, 0).x();
  // The last bucket may hold too few cells to own a pixel.
  const QRectF whole = viewport.rectOf(frame.raster().request.patch);
  if (whole.right() < target.right() + 2) columns.back() = frame.image.width() - 1;
  for (int y = 0; y < scaled.height(); ++y) {
    const bool isLast = y + 1 == scaled.height() && whole.bottom() < target.bottom() + 2;
    const auto* from = reinterpret_cast<const QRgb*>(
        frame.image.constScanLine(isLast ? frame.image.height() - 1 : bucketAt(0, y).y()));
    std::ranges::transform(columns, reinterpret_cast<QRgb*>(scaled.scanLine(y)),
                           [&](int x) { return from[x]; });
  }
  painter.drawImage(target, scaled);
}

void SlicePainter::numbers(const Frame& frame) const {
  if (!frame.numbers || viewport.cellSize().height() < painter.fontMetrics().height()) return;
  for (int y = 0; y < frame.image.height(); ++y) {
    for (int x = 0; x < frame.image.width(); ++x) {
      const Patch cell = frame.raster().cellsOf(y, x);
      const QRectF box = viewport.visibleRectOf(cell);
      if (box.height() < painter.fontMetrics().height()) continue;
      painter.setPen(qGray(frame.image.pixel(x, y)) > 135 ? Qt::black : Qt::white);
      const Scalar& value = *frame.numbers->find(cell.rows.start, cell.columns.start);
      painter.drawText(box, Qt::AlignCenter, fittingText(value, painter.fontMetrics(), box.width() - 6));
    }
  }
}

void SlicePainter::marks(const Frame& frame) const {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  for (const Frame::Mark& mark : frame.marks) {
    const QRectF box = viewport.rectOf(frame.raster().cellsOf(mark.y, mark.x));
    const bool isSpike = frame.raster().at(mark.y, mark.x).isAllFinite();
    const QColor colour = frame.image.pixel(static_cast<int>(mark.x), static_cast<int>(mark.y));
    const double radius = mark.isRinged ? kRingRadius : kDotRadius;
    if (std::min(box.width(), box.height()) > radius) continue;
    const auto circle = [&](const QPen& pen, const QBrush& brush, double size) {
      painter.setPen(pen);
      painter.setBrush(brush);
      painter.drawEllipse(box.center(), size, size);
    };
    if (mark.isRinged) {
      circle(QPen(Qt::white, 5.5), Qt::NoBrush, radius);
      circle(QPen(isSpike ? Qt::black : colour, 2.5), Qt::NoBrush, radius);
    } else {
      isSpike ? circle(Qt::NoPen, colour, radius - 1) : circle(QPen(Qt::black), colour, radius);
    }
  }
  painter.restore();
}

void SlicePainter::line(const Frame& frame, Interval range) const {
  const QRectF area = viewport.coveredArea();
  const auto heightOf = [&](double value) {
    return area.bottom() - std::clamp(shareOf(value, range), -1.0, 2.0) * area.height();
  };
  const bool showsDots = viewport.cellSize().width() >= 6;
  const QColor ink = theme::accent(palette);
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setBrush(ink);
  std::vector<std::pair<Patch, double>> labelled;
  QPointF previous;
  bool continues = false;
  for (int64_t i = 0; i < frame.raster().width; ++i) {
    const Bucket& bucket = frame.raster().at(0, i);
    const double x = viewport.rectOf(frame.raster().cellsOf(0, i)).center().x();
    if (x < area.left() - area.width() || x > area.right() + area.width()) continue;
    if (!bucket.isAllFinite())
      painter.fillRect(QRectF(x - 1, area.top(), 2, area.height()), specialColour(bucket));
    if (!bucket.hasFinite()) {
      continues = false;
      continue;
    }
    const QPointF top(x, heightOf(bucket.high));
    const QPointF bottom(x, heightOf(bucket.low));
    painter.setPen(QPen(ink, 1.3));
    if (std::exchange(continues, true))
      painter.drawLine(previous, QPointF(x, std::clamp(previous.y(), top.y(), bottom.y())));
    painter.drawLine(top, bottom);
    previous = (top + bottom) / 2;
    if (showsDots) painter.drawEllipse(top, 2.2, 2.2);
    const Patch cell = frame.raster().cellsOf(0, i);
    if (frame.numbers) labelled.emplace_back(cell, top.y());
  }
  // Last, so that the curve strikes through none.
  painter.setPen(palette.color(QPalette::Text));
  for (const auto& [cell, y] : labelled) {
    const Scalar* value = frame.numbers->find(0, cell.columns.start);
    if (!value) continue;
    const QRectF column = viewport.visibleRectOf(cell);
    const QString text = fittingText(*value, painter.fontMetrics(), column.width() - 6);
    QRectF box(QPointF(), painter.fontMetrics().size(0, text));
    const double reach = box.height() / 2 + 6;
    box.moveCenter({column.center().x(), y - 2 * reach < area.top() ? y + reach : y - reach});
    painter.fillRect(box, palette.base());
    painter.drawText(box, Qt::AlignCenter, text);
  }
  painter.restore();
}

void SlicePainter::colourBar(const QRectF& bar, const ColourScale& scale) const {
  const bool isOneValue = scale.range().low == scale.range().high;
  for (int y = 0; y < bar.height(); ++y) {
    painter.fillRect(QRectF(bar.left(), bar.top() + y, bar.width(), 1),
                     QColor(scale.colourAt(isOneValue ? 0.5 : 1 - y / bar.height())));
  }
  // A pointed end says that values lie beyond it.
  const auto point = [&](double y, double reach, double share) {
    painter.setBrush(QColor(scale.colourAt(share)));
    painter.drawPolygon(QPolygonF({{bar.left(), y}, {bar.right(), y}, {bar.center().x(), y + reach}}));
  };
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  if (scale.clipsHigh()) point(bar.top(), -9, 1);
  if (scale.clipsLow()) point(bar.bottom(), 9, 0);
  painter.restore();
  paintUprightAxis(painter, bar, Qt::RightEdge,
                   scaleTicks(scale.range(), static_cast<int>(bar.height() / 45)), palette);
}

void SlicePainter::legend(QPointF corner, const Bucket& specials) const {
  const QFontMetrics metrics = painter.fontMetrics();
  const auto entry = [&](bool present, QRgb colour, const QString& name) {
    if (!present) return;
    const double side = metrics.ascent() - 1;
    painter.fillRect(QRectF(corner.x(), corner.y() - side + 1, side, side), QColor(colour));
    painter.setPen(palette.color(QPalette::Text));
    painter.drawText(corner + QPointF(side + 4, 0), name);
    corner.rx() += side + metrics.horizontalAdvance(name) + 18;
  };
  entry(specials.nan, ColourScale::kNan, "NaN");
  entry(specials.plusInfinity, ColourScale::kPlusInfinity, "+Inf");
  entry(specials.minusInfinity, ColourScale::kMinusInfinity, "-Inf");
}

void SlicePainter::badge(const QString& text) const {
  QRectF box(QPointF(), painter.fontMetrics().size(0, text) + QSize(16, 8));
  box.moveTopRight(viewport.coveredArea().topRight() + QPointF(-6, 6));
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(0, 0, 0, 185));
  painter.drawRoundedRect(box, 4, 4);
  painter.setPen(Qt::white);
  painter.drawText(box, Qt::AlignCenter, text);
  painter.restore();
}

}  // namespace loupe
