#include "views/parts/theme/theme.h"

#include <QPainter>
#include <QPixmap>
#include <QPixmapCache>
#include <QWidget>
#include <cmath>

namespace loupe::theme {
namespace {

QIcon discWith(const QPolygon& stroke, const QColor& colour, const QPalette& palette) {
  QPixmap pixmap(64, 64);
  pixmap.fill(Qt::transparent);
  QPainter painter(&pixmap);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  painter.drawEllipse(4, 4, 56, 56);
  painter.setPen(QPen(palette.color(QPalette::Base), 7, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.drawPolyline(stroke);
  painter.end();
  return pixmap;
}

}  // namespace

bool isDark(const QPalette& palette) {
  return palette.color(QPalette::Base).lightness() < palette.color(QPalette::Text).lightness();
}

QColor blend(const QColor& from, const QColor& to, double share) {
  const auto mix = [&](int a, int b) { return static_cast<int>(std::lround(a + (b - a) * share)); };
  return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

QColor faintText(const QPalette& palette) {
  return blend(palette.color(QPalette::Text), palette.color(QPalette::Base), 0.42);
}

QColor rule(const QPalette& palette) {
  return blend(palette.color(QPalette::Text), palette.color(QPalette::Base), 0.88);
}

QColor accent(const QPalette& palette) {
  return palette.color(QPalette::Active, QPalette::Highlight);
}

QColor link(const QPalette& palette) {
  return blend(accent(palette), palette.color(QPalette::Text), 0.3);
}

QColor severityColour(Severity severity, const QPalette& palette) {
  switch (severity) {
    case Severity::Error: return isDark(palette) ? QColor(0xFF6B63) : QColor(0xCF222E);
    case Severity::Warning: return isDark(palette) ? QColor(0xE8B339) : QColor(0xB87400);
    default: return faintText(palette);
  }
}

QIcon severityIcon(Severity severity, const QPalette& palette) {
  // A tree asks for one in each row that it paints.
  const QString key = QString("severity %1 %2").arg(static_cast<int>(severity)).arg(palette.cacheKey());
  QPixmap pixmap;
  if (QPixmapCache::find(key, &pixmap)) return pixmap;
  pixmap = QPixmap(64, 64);
  pixmap.fill(Qt::transparent);
  QPainter painter(&pixmap);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(severityColour(severity, palette));
  // The outlines differ too, for those who cannot tell the colours apart.
  if (severity == Severity::Warning)
    painter.drawPolygon(QPolygon({{32, 2}, {63, 60}, {1, 60}}));
  else
    painter.drawEllipse(4, 4, 56, 56);
  painter.setPen(QPen(palette.color(QPalette::Base), 8, Qt::SolidLine, Qt::RoundCap));
  switch (severity) {
    case Severity::Error: painter.drawLines(QList{QLine(22, 22, 42, 42), QLine(42, 22, 22, 42)}); break;
    case Severity::Warning: painter.drawLines(QList{QLine(32, 24, 32, 38), QLine(32, 50, 32, 51)}); break;
    case Severity::Note: painter.drawLines(QList{QLine(32, 18, 32, 19), QLine(32, 31, 32, 46)}); break;
  }
  painter.end();
  QPixmapCache::insert(key, pixmap);
  return pixmap;
}

QIcon soundIcon(const QPalette& palette) {
  return discWith(QPolygon({{19, 33}, {28, 42}, {45, 23}}),
                  isDark(palette) ? QColor(0x4AC26B) : QColor(0x1A7F37), palette);
}

QIcon changeIcon(const QPalette& palette) {
  // The letter delta.
  return discWith(QPolygon({{32, 18}, {45, 42}, {19, 42}, {32, 18}}),
                  isDark(palette) ? QColor(0x58A6FF) : QColor(0x0969DA), palette);
}

QFont titleFont(QFont base) {
  base.setBold(true);
  base.setPointSizeF(base.pointSizeF() * 1.3);
  return base;
}

void paintFocusFrame(QPainter& painter, const QWidget& widget) {
  // After a click it would only be clutter.
  if (!widget.hasFocus() || !widget.window()->testAttribute(Qt::WA_KeyboardFocusChange)) return;
  painter.setPen(accent(widget.palette()));
  painter.setBrush(Qt::NoBrush);
  painter.drawRect(QRectF(widget.rect()).adjusted(0.5, 0.5, -1, -1));
}

}  // namespace loupe::theme
