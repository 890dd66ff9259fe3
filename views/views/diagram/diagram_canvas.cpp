#include "views/views/diagram/diagram_canvas.h"

#include <QPainter>
#include <QWheelEvent>
#include <algorithm>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"

namespace loupe {
namespace {

/// The items from 0 up are tensors, and those below it frames.
int itemOfFrame(size_t frame) {
  return -1 - static_cast<int>(frame);
}

}  // namespace

DiagramCanvas::DiagramCanvas() : TileMap(tr("How it is built")) {
  connect(this, &TileMap::itemClicked, this, [this](int item) {
    if (item < 0) return toggle(static_cast<size_t>(-1 - item));
    emit tensorClicked(TensorId(item));
  });
}

void DiagramCanvas::display(std::shared_ptr<const diagram::Diagram> shown) {
  picture_ = {};
  colouring_ = {};
  diagram_ = std::move(shown);
  open_ = diagram_ ? diagram::sectionsToOpen(*diagram_) : diagram::OpenSections();
  layOut();
}

void DiagramCanvas::setColouring(diagram::Colouring colouring) {
  colouring_ = std::move(colouring);
  picture_.isTinted = colouring_.tintOf != nullptr;
  picture_.leads.clear();
  if (!diagram_) return;
  for (const diagram::Box* box : diagram_->boxes())
    if (!box->tensorsByLayer.empty()) picture_.leads[box] = diagram::leadsOf(*box, colouring_);
  update();
}

void DiagramCanvas::layOut() {
  if (diagram_) picture_.scene = diagram::layOut(*diagram_, open_, fonts_);
  setZoom(zoom_);
  emit sceneChanged();
}

void DiagramCanvas::toggle(size_t frame) {
  const diagram::Section* section = scene().frames[frame].section;
  if (!open_.insert(section).second) open_.erase(section);
  layOut();
  pointAt(tileOf(scene().frames[frame]));
}

void DiagramCanvas::setZoom(double zoom) {
  zoom_ = zoom;
  setFixedSize(
      (scene().size * zoom).toSize().expandedTo({0, 0}).boundedTo({QWIDGETSIZE_MAX, QWIDGETSIZE_MAX}));
  redraw();
}

QRect DiagramCanvas::zoomed(const QRectF& rect) const {
  return QRectF(rect.topLeft() * zoom_, rect.size() * zoom_).toRect();
}

QRect DiagramCanvas::rectOf(TensorId tensor) const {
  for (const diagram::PlacedBox& placed : scene().boxes)
    for (const auto& [layer, tensors] : placed.box->tensorsByLayer)
      if (std::ranges::count(tensors, tensor) > 0) return zoomed(placed.rect);
  return {};
}

TileMap::Tile DiagramCanvas::tileOf(const diagram::Frame& frame) const {
  const QString advice = frame.isOpen ? tr("Click to close") : tr("Click to open");
  return {zoomed(frame.header), itemOfFrame(static_cast<size_t>(&frame - scene().frames.data())),
          QString("%1\n%2\n%3").arg(frame.title, frame.remark, advice)};
}

QString DiagramCanvas::describe(const diagram::Box& box, const diagram::Lead& lead) const {
  const TensorInfo& tensor = diagram_->checkpoint->tensor(lead.tensor);
  const std::string ne =
      tensor.shape.size() > 1 ? fmt::format(" (ne {})", bracketed(reversed(tensor.shape))) : "";
  QStringList lines{qt(printable(tensor.name, 300)),
                    qt(fmt::format("{} {}{}, {}", tensor.typeText(), bracketed(tensor.shape), ne,
                                   humanBytes(tensor.bytes)))};
  if (colouring_.noteOn) lines << colouring_.noteOn(lead.tensor);
  if (box.isMisshapen) lines << tr("Its shape contradicts the settings or the other layers");
  int64_t count = 0;
  for (const auto& [layer, tensors] : box.tensorsByLayer) count += std::ssize(tensors);
  if (count > 1) lines << tr("This box stands for %1").arg(qt(plural(count, "tensor")));
  lines.removeAll({});
  return lines.join('\n');
}

TileMap::Tile DiagramCanvas::tileOf(const diagram::PlacedBox& placed, std::optional<QPointF> pointer) const {
  const auto found = picture_.leads.find(placed.box);
  if (found == picture_.leads.end()) {
    const bool isMissing = placed.box->kind == diagram::Box::Kind::Missing;
    const QString name = qt(printable(placed.box->module, 300));
    return {zoomed(placed.rect), std::nullopt,
            isMissing ? tr("%1 is missing").arg(name) : placed.lines.join('\n')};
  }
  const std::vector<diagram::Lead>& leads = found->second;
  for (size_t layer = 0; pointer && picture_.isTinted && layer < leads.size(); ++layer) {
    const QRectF piece = diagram::bandPieceOf(placed.rect, layer, leads.size()).adjusted(0, -3, 0, 1);
    if (piece.contains(*pointer))
      return {zoomed(piece), positionOf(leads[layer].tensor), describe(*placed.box, leads[layer])};
  }
  const diagram::Lead& lead = diagram::foremostOf(leads);
  return {zoomed(placed.rect), positionOf(lead.tensor), describe(*placed.box, lead)};
}

std::optional<TileMap::Tile> DiagramCanvas::tileAt(QPoint point) const {
  const QPointF pointer = QPointF(point) / zoom_;
  for (const diagram::PlacedBox& placed : scene().boxes)
    if (placed.rect.contains(pointer)) return tileOf(placed, pointer);
  for (const diagram::Frame& frame : scene().frames)
    if (frame.header.contains(pointer)) return tileOf(frame);
  for (const diagram::StripCell& cell : scene().strip)
    if (cell.rect.contains(pointer))
      return Tile{zoomed(cell.rect), std::nullopt,
                  tr("Layer %1, one of %2").arg(cell.layer).arg(scene().frames[cell.frame].title)};
  return std::nullopt;
}

/// Left and Right go through all in the order of running. Up and Down go to the nearest that lies that way.
std::optional<TileMap::Tile> DiagramCanvas::tileToward(const QRect& from, QPoint step) const {
  std::vector<Tile> tiles;
  auto frame = scene().frames.begin();
  for (const diagram::PlacedBox& placed : scene().boxes) {
    for (; frame != scene().frames.end() && frame->header.top() < placed.rect.top(); ++frame)
      tiles.push_back(tileOf(*frame));
    if (picture_.leads.contains(placed.box)) tiles.push_back(tileOf(placed, std::nullopt));
  }
  for (; frame != scene().frames.end(); ++frame) tiles.push_back(tileOf(*frame));

  if (step.x() != 0) {
    const auto current =
        std::ranges::find_if(tiles, [&](const Tile& tile) { return tile.rect.contains(from.center()); });
    const auto next = current == tiles.end() || from.isEmpty() ? 0 : current - tiles.begin() + step.x();
    return next >= 0 && next < std::ssize(tiles) ? std::optional(tiles[next]) : std::nullopt;
  }
  const auto ahead = [&](const Tile& tile) {
    return (tile.rect.center().y() - from.center().y()) * step.y();
  };
  const auto distance = [&](const Tile& tile) {
    return 4 * ahead(tile) + std::abs(tile.rect.left() - from.left());
  };
  std::erase_if(tiles, [&](const Tile& tile) { return ahead(tile) < from.height() / 2; });
  return tiles.empty() ? std::nullopt : std::optional(std::ranges::min(tiles, {}, distance));
}

void DiagramCanvas::draw(QPainter& painter, const QRect& dirty) const {
  painter.save();
  painter.scale(zoom_, zoom_);
  diagram::paint(painter, picture_, fonts_, palette(),
                 QRectF(QPointF(dirty.topLeft()) / zoom_, QSizeF(dirty.size()) / zoom_));
  painter.restore();
}

void DiagramCanvas::paintWhole(QPainter& painter) const {
  const QRectF whole({}, scene().size);
  painter.fillRect(whole, palette().base());
  diagram::paint(painter, picture_, fonts_, palette(), whole);
}

void DiagramCanvas::wheelEvent(QWheelEvent* event) {
  const int turn = event->angleDelta().y();
  if (!event->modifiers().testFlag(Qt::ControlModifier) || turn == 0) return event->ignore();
  emit zoomWanted(turn > 0 ? 1 : -1);
}

}  // namespace loupe
