#include "views/parts/theme/icons.h"

#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPainterPath>
#include <QPalette>
#include <algorithm>

namespace loupe::theme {
namespace {

constexpr double kIconGrid = 16;

QPainterPath strokes(std::initializer_list<QList<QPointF>> lines) {
  QPainterPath path;
  for (const QList<QPointF>& line : lines) path.addPolygon(line);
  return path;
}

QPainterPath globe() {
  QPainterPath path = strokes({{{2, 8}, {14, 8}}});
  path.addEllipse(QPointF(8, 8), 6.2, 6.2);
  path.addEllipse(QPointF(8, 8), 2.6, 6.2);
  return path;
}

QPainterPath outlineOf(Icon which) {
  switch (which) {
    case Icon::Close: return strokes({{{4.5, 4.5}, {11.5, 11.5}}, {{11.5, 4.5}, {4.5, 11.5}}});
    case Icon::Back: return strokes({{{13, 8}, {3, 8}}, {{7, 4}, {3, 8}, {7, 12}}});
    case Icon::Forward: return strokes({{{3, 8}, {13, 8}}, {{9, 4}, {13, 8}, {9, 12}}});
    case Icon::Up: return strokes({{{4, 10}, {8, 6}, {12, 10}}});
    case Icon::Down: return strokes({{{4, 6}, {8, 10}, {12, 6}}});
    case Icon::Left: return strokes({{{10, 4}, {6, 8}, {10, 12}}});
    case Icon::Right: return strokes({{{6, 4}, {10, 8}, {6, 12}}});
    case Icon::Tick: return strokes({{{4, 8.5}, {7, 11.5}, {12, 5}}});
    case Icon::Dash: return strokes({{{4.5, 8}, {11.5, 8}}});
    case Icon::File:
      return strokes({{{9, 1.5}, {3.5, 1.5}, {3.5, 14.5}, {12.5, 14.5}, {12.5, 5}, {9, 1.5}},
                      {{8.5, 2}, {8.5, 5.5}, {12, 5.5}}});
    case Icon::Folder:
      return strokes(
          {{{1.5, 2.5}, {6, 2.5}, {7.5, 4.5}, {14.5, 4.5}, {14.5, 13.5}, {1.5, 13.5}, {1.5, 2.5}}});
    case Icon::Address: return globe();
    case Icon::Compare:
      return strokes({{{2, 4.5}, {14, 4.5}},
                      {{11.5, 2}, {14, 4.5}, {11.5, 7}},
                      {{14, 11.5}, {2, 11.5}},
                      {{4.5, 9}, {2, 11.5}, {4.5, 14}}});
  }
  return {};
}

class LineIconEngine : public QIconEngine {
public:
  explicit LineIconEngine(Icon which) : which_(which) {}

  QIconEngine* clone() const override { return new LineIconEngine(which_); }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
    const QPalette::ColorGroup group = mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active;
    paintIcon(*painter, which_, rect, QGuiApplication::palette().color(group, QPalette::ButtonText));
  }

  /// Qt's own would leave the background uninitialised.
  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap picture(size);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    paint(&painter, picture.rect(), mode, state);
    return picture;
  }

private:
  Icon which_;
};

}  // namespace

QIcon icon(Icon which) {
  return QIcon(new LineIconEngine(which));
}

void paintIcon(QPainter& painter, Icon which, const QRectF& room, const QColor& colour) {
  const double scale = std::min(room.width(), room.height()) / kIconGrid;
  if (scale <= 0) return;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(room.center());
  painter.scale(scale, scale);
  painter.translate(-kIconGrid / 2, -kIconGrid / 2);
  // A small icon keeps the full weight of its lines, or it would fade.
  const double weight = 1.3 / std::min(scale, 1.0);
  painter.strokePath(outlineOf(which), QPen(colour, weight, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.restore();
}

}  // namespace loupe::theme
