#include "views/parts/plot/tile_map.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "model/live/items/qt_text.h"
#include "views/parts/export/offers.h"
#include "views/parts/widgets/focus_order.h"

namespace loupe {

TileMap::TileMap(const QString& name) {
  setAccessibleName(name);
  setFocusPolicy(Qt::TabFocus);
  new CopyOffer(this, [this] {
    const auto tile = pointed_.isEmpty() ? std::nullopt : tileAt(pointed_.center());
    if (!tile) return Copies();
    return Copies{{tr("Details"), tile->description}};
  });
  setMouseTracking(true);
}

void TileMap::redraw() {
  pointed_ = {};
  update();
}

bool TileMap::event(QEvent* event) {
  if (event->type() == QEvent::Leave || event->type() == QEvent::Hide ||
      (event->type() == QEvent::FocusOut && !underMouse()))
    pointAt(std::nullopt);
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto& help = dynamic_cast<const QHelpEvent&>(*event);
  const Tile tile = tileUnder(help.pos()).value_or(Tile());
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
  painter.setClipRegion(QRegion(rect()) - coveredArea());
  painter.drawRect(pointed_);
}

void TileMap::mouseMoveEvent(QMouseEvent* event) {
  pointAt(tileUnder(event->pos()));
}

void TileMap::mousePressEvent(QMouseEvent* event) {
  const auto item = tileUnder(event->pos()).value_or(Tile()).item;
  if (item && event->button() == Qt::LeftButton) emit itemClicked(*item);
}

void TileMap::keyPressEvent(QKeyEvent* event) {
  if (pointed_.isEmpty() || event->modifiers().testFlag(Qt::AltModifier))
    return QWidget::keyPressEvent(event);
  switch (event->key()) {
    case Qt::Key_Left: return stepTo(tileToward(pointed_, {-1, 0}));
    case Qt::Key_Right: return stepTo(tileToward(pointed_, {1, 0}));
    case Qt::Key_Up: return stepTo(tileToward(pointed_, {0, -1}));
    case Qt::Key_Down: return stepTo(tileToward(pointed_, {0, 1}));
    case Qt::Key_Return:
    case Qt::Key_Enter:
      if (const auto item = tileAt(pointed_.center()).value_or(Tile()).item) emit itemClicked(*item);
      return;
    default: QWidget::keyPressEvent(event);
  }
}

void TileMap::focusInEvent(QFocusEvent* event) {
  if (event->reason() != Qt::TabFocusReason && event->reason() != Qt::BacktabFocusReason) return;
  if (pointed_.isEmpty()) stepTo(tileToward({}, {1, 0}));
}

std::optional<TileMap::Tile> TileMap::tileToward(const QRect& from, QPoint step) const {
  if (from.isEmpty()) {
    for (int y = 0; y < height(); y += fontMetrics().height())
      if (std::optional<Tile> first = tileBeyond({0, y}, step)) return first;
    return std::nullopt;
  }
  const QPoint middle = from.center();
  // Rows may have cells of different widths, but all start at the same place.
  const QPoint left(std::min(from.left() + 2, middle.x()), middle.y());
  return tileBeyond(step.x() != 0 ? middle : left, step);
}

std::optional<TileMap::Tile> TileMap::tileUnder(QPoint pointer) const {
  return coveredArea().contains(pointer) ? std::nullopt : tileAt(pointer);
}

std::optional<TileMap::Tile> TileMap::tileBeyond(QPoint start, QPoint step) const {
  QRect passed = pointed_;
  for (QPoint point = start; rect().contains(point); point += step) {
    if (passed.contains(point)) continue;
    std::optional<Tile> tile = tileAt(point);
    if (tile && tile->item && tile->rect != pointed_) return tile;
    passed = tile.value_or(Tile()).rect;
  }
  return std::nullopt;
}

void TileMap::stepTo(const std::optional<Tile>& tile) {
  if (!tile) return;
  pointAt(tile);
  scrollIntoView(*this, pointed_.center());
  setAccessibleDescription(tile->description);
  QToolTip::showText(mapToGlobal(pointed_.bottomLeft()), plainToolTip(tile->description), this);
}

void TileMap::pointAt(const std::optional<Tile>& tile) {
  const QRect rect = tile && tile->item ? tile->rect : QRect();
  if (rect == pointed_) return;
  update((rect | pointed_).adjusted(-2, -2, 2, 2));
  pointed_ = rect;
  setCursor(rect.isEmpty() ? Qt::ArrowCursor : Qt::PointingHandCursor);
}

}  // namespace loupe
