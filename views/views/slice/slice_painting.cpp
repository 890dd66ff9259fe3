#include "views/views/slice/slice_painting.h"

#include <QObject>
#include <QPainter>
#include <QPalette>

#include "model/live/items/qt_text.h"
#include "views/parts/plot/axes.h"
#include "views/parts/theme/theme.h"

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
    : picture(std::move(source)), contrast(picture->contrast), numbers(std::move(cellValues)) {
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

void SlicePainter::boundaries(Qt::Orientation lines, int64_t step, int64_t cells, const QPen& pen) const {
  constexpr double kLeastGap = 8;
  const bool areOfRows = lines == Qt::Horizontal;
  if (step * (areOfRows ? viewport.cellSize().height() : viewport.cellSize().width()) < kLeastGap) return;
  const QRectF area = viewport.coveredArea();
  const QPointF first = viewport.toCells(area.topLeft());
  painter.setPen(pen);
  for (int64_t cell = (static_cast<int64_t>(areOfRows ? first.y() : first.x()) / step + 1) * step;
       cell < cells; cell += step) {
    const QPointF corner = viewport.rectOf({{.start = cell}, {.start = cell}}).topLeft();
    if (areOfRows ? corner.y() > area.bottom() : corner.x() > area.right()) break;
    painter.drawLine(areOfRows ? QLineF(area.left(), corner.y(), area.right(), corner.y())
                               : QLineF(corner.x(), area.top(), corner.x(), area.bottom()));
  }
}

void SlicePainter::colourBar(QRectF& room, const ColourScale& scale) const {
  constexpr double kPoint = 7;
  constexpr double kGap = kPoint + 4;
  const QFontMetrics metrics = painter.fontMetrics();
  const Interval range = scale.range();
  const QString low = numberWithin(range.low, range, 10, 2);
  const QString high = numberWithin(range.high, range, 10, 2);
  const double labels = metrics.horizontalAdvance(low) + metrics.horizontalAdvance(high) + 2 * kGap;
  const double width = std::min(std::floor(room.width() - labels), 140.0);
  if (width < 12) return;
  const QRectF bar(std::floor(room.right() - metrics.horizontalAdvance(high) - kGap - width),
                   std::floor(room.center().y()) - 5, width, 10);
  for (int x = 0; x < width; ++x)
    painter.fillRect(QRectF(bar.left() + x, bar.top(), 1, bar.height()),
                     QColor(scale.colourAt(range.low == range.high ? 0.5 : (x + 0.5) / width)));
  // A pointed end says that values lie beyond it.
  const auto point = [&](double x, double reach, double share) {
    painter.setBrush(QColor(scale.colourAt(share)));
    painter.drawPolygon(QPolygonF({{x, bar.top()}, {x, bar.bottom()}, {x + reach, bar.center().y()}}));
  };
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  if (scale.clipsHigh()) point(bar.right(), kPoint, 1);
  if (scale.clipsLow()) point(bar.left(), -kPoint, 0);
  painter.restore();
  painter.setPen(theme::faintText(palette));
  painter.drawText(room, Qt::AlignRight | Qt::AlignVCenter, high);
  room.setRight(bar.left() - kGap);
  painter.drawText(room, Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, low);
  room.setRight(room.right() - metrics.horizontalAdvance(low) - theme::kMargin);
}

void SlicePainter::legend(QRectF& room, const Frame& frame) const {
  const QFontMetrics metrics = painter.fontMetrics();
  const double side = metrics.ascent() - 1;
  const auto entry = [&](bool present, std::optional<QRgb> colour, const QString& name) {
    const double width = side + 4 + metrics.horizontalAdvance(name);
    if (!present || width > room.width()) return;
    const QRectF sign(room.left(), room.center().y() - side / 2, side, side);
    painter.setPen(QPen(palette.color(QPalette::Text), 1.5));
    painter.setRenderHint(QPainter::Antialiasing);
    if (colour) painter.fillRect(sign, QColor(*colour));
    if (!colour) painter.drawEllipse(sign);
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.drawText(room.adjusted(side + 4, 0, 0, 0), Qt::AlignVCenter, name);
    room.setLeft(room.left() + width + theme::kMargin);
  };
  entry(frame.specials.nan, ColourScale::kNan, "NaN");
  entry(frame.specials.plusInfinity, ColourScale::kPlusInfinity, "+Inf");
  entry(frame.specials.minusInfinity, ColourScale::kMinusInfinity, "-Inf");
  const QSizeF cell = viewport.cellSize();
  const bool ringsASpike = std::ranges::any_of(frame.marks, [&](const Frame::Mark& mark) {
    return mark.isRinged && frame.raster().at(mark.y, mark.x).isAllFinite();
  });
  entry(ringsASpike && std::min(cell.width(), cell.height()) <= kRingRadius, std::nullopt,
        QObject::tr("a value far beyond the rest"));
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
