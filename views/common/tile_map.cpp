#include "views/common/tile_map.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "model/items/qt_text.h"

namespace loupe {

TileMap::TileMap(QWidget* parent) : QWidget(parent) {
  setMouseTracking(true);
}

void TileMap::redraw() {
  pointed_ = {};
  update();
}

bool TileMap::event(QEvent* event) {
  if (event->type() == QEvent::Leave || event->type() == QEvent::Hide) pointAt(std::nullopt);
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto& help = dynamic_cast<const QHelpEvent&>(*event);
  const Tile tile = tileAt(help.pos()).value_or(Tile());
  QToolTip::showText(help.globalPos(), plainToolTip(tile.description), this, tile.rect);
  return true;
}

void TileMap::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  painter.fillRect(event->rect(), palette().base());
  draw(painter, event->rect());
  if (pointed_.isEmpty()) return;
  painter.setPen(QPen(palette().text(), 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter.setBrush(Qt::NoBrush);
  painter.drawRect(pointed_);
}

void TileMap::mouseMoveEvent(QMouseEvent* event) {
  pointAt(tileAt(event->pos()));
}

void TileMap::mousePressEvent(QMouseEvent* event) {
  const auto item = tileAt(event->pos()).value_or(Tile()).item;
  if (item && event->button() == Qt::LeftButton) emit itemClicked(*item);
}

void TileMap::pointAt(const std::optional<Tile>& tile) {
  const QRect rect = tile && tile->item ? tile->rect : QRect();
  if (rect == pointed_) return;
  update((rect | pointed_).adjusted(-2, -2, 2, 2));
  pointed_ = rect;
  setCursor(rect.isEmpty() ? Qt::ArrowCursor : Qt::PointingHandCursor);
}

}  // namespace loupe
