#include "views/views/slice/slice_margins.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "model/live/items/qt_text.h"
#include "views/parts/plot/axes.h"
#include "views/parts/plot/profile.h"
#include "views/parts/theme/theme.h"

namespace loupe {

namespace {

constexpr int kStripGap = 4;

QSize stripSize(const QFontMetrics& metrics) {
  return {4 * metrics.height(), 2 * metrics.height()};
}

/// Returns the largest magnitude in it, as a label.
QString paintStrip(const SlicePainter& paint, const SliceAxis& axis, Interval visible, const QRectF& strip,
                   Qt::Orientation orientation) {
  paint.painter.fillRect(strip, theme::blend(paint.palette.base().color(), theme::rule(paint.palette), 0.4));
  if (!axis.profile) return {};
  const Profile profile(*axis.profile, visible, strip, orientation);
  profile.paint(paint.painter, theme::accent(paint.palette));
  return qt(rounded(std::max(profile.range().high, -profile.range().low), 2));
}

/// Of "dim 0 (576), outputs: 9 heads × 64", the meaning is what a short side keeps, and then its first word.
QString titleWithin(double length, const QString& title, const QFontMetrics& metrics) {
  const QString meaning = title.section(", ", title.contains(", ") ? 1 : 0);
  for (const QString& form : {title, meaning, meaning.section(':', 0, 0), title.section(" (", 0, 0)})
    if (metrics.horizontalAdvance(form) <= length) return form;
  return {};
}

void paintTitle(QPainter& painter, QPointF centre, double length, double angle, const QString& title) {
  const QFontMetrics metrics = painter.fontMetrics();
  painter.save();
  painter.translate(centre);
  painter.rotate(angle);
  painter.drawText(QRectF(-length / 2, -metrics.height() / 2.0, length, metrics.height()),
                   Qt::AlignCenter | Qt::TextSingleLine, titleWithin(length, title, metrics));
  painter.restore();
}

}  // namespace

QMargins SliceMargins::room(const QFontMetrics& metrics) const {
  const int line = metrics.height();
  const int numbers = metrics.horizontalAdvance(rows.cells == 1 ? "-0.00000" : QString::number(rows.cells));
  const QSize strips = stripSize(metrics) + QSize(kStripGap, kStripGap);
  return {rows.isNumbered ? numbers + line + 2 * theme::kSpacing : 0, line + theme::kSpacing,
          theme::kMargin + (rows.measure.isEmpty() ? 0 : strips.width()),
          (columns.isNumbered ? 2 * line + theme::kSpacing : 0) +
              (columns.measure.isEmpty() ? 0 : strips.height())};
}

void SliceMargins::paint(const SlicePainter& paint, Interval lineRange) const {
  QPainter& painter = paint.painter;
  const QFontMetrics metrics = painter.fontMetrics();
  const int line = metrics.height();
  const QRectF area = paint.viewport.coveredArea();
  const QPointF first = paint.viewport.toCells(area.topLeft());
  const QPointF last = paint.viewport.toCells(area.bottomRight());
  QRectF above = area;
  if (!rows.measure.isEmpty()) {
    const QRect whole = area.toRect();
    const QRectF beside(whole.right() + 1 + kStripGap, whole.top(), stripSize(metrics).width(),
                        whole.height());
    const QRectF below(whole.left(), whole.bottom() + 1 + kStripGap, whole.width(),
                       stripSize(metrics).height());
    const QString ofRows = paintStrip(paint, rows, {first.y(), last.y()}, beside, Qt::Vertical);
    const QString ofColumns = paintStrip(paint, columns, {first.x(), last.x()}, below, Qt::Horizontal);
    painter.setPen(theme::faintText(paint.palette));
    painter.drawText(beside.adjusted(0, -line - 4, 0, 0), Qt::AlignRight | Qt::AlignTop | Qt::TextDontClip,
                     ofRows);
    painter.drawText(QRectF(beside.left(), below.top(), beside.width(), below.height()),
                     Qt::AlignLeft | Qt::AlignTop | Qt::TextDontClip, ofColumns + '\n' + rows.measure);
    above.setBottom(below.bottom());
  }

  const int labelWidth = metrics.horizontalAdvance(QString::number(columns.cells)) + 24;
  const Ticks bottom = indexTicks({first.x(), last.x()}, static_cast<int>(area.width() / labelWidth));
  const int most = static_cast<int>(area.height() / 40);
  const Ticks left = rows.cells == 1 ? scaleTicks(lineRange, most) : indexTicks({last.y(), first.y()}, most);
  if (rows.cells == 1) paintGrid(painter, area, bottom, left, paint.palette);
  // A title may reach past the picture only where there is a margin, which the inner ones of three lack.
  const QMargins around = room(metrics);
  if (columns.isNumbered) {
    paintBottomAxis(painter, above, bottom, paint.palette);
    paintTitle(painter, {area.center().x(), above.bottom() + 1.5 * line + 6},
               area.width() + 2 * std::min(around.left(), around.right()), 0, columns.title);
  }
  if (!rows.isNumbered) return;
  paintLeftAxis(painter, area, left, paint.palette);
  if (rows.cells > 1)
    paintTitle(painter, {area.left() - around.left() + line / 2.0 + 4, area.center().y()},
               area.height() + 2 * std::min(around.top(), around.bottom()), -90, rows.title);
}

}  // namespace loupe
