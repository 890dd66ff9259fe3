#include "views/views/slice/slice_canvas.h"

#include <QMouseEvent>
#include <QPainter>
#include <cfloat>
#include <cmath>

#include "views/parts/plot/axes.h"
#include "views/parts/theme/theme.h"
#include "views/views/slice/slice_painting.h"

namespace loupe {
namespace {

constexpr double kSnapPixels = 10;
constexpr double kZoomPerNotch = 1.35;

}  // namespace

SliceCanvas::SliceCanvas() {
  setMouseTracking(true);
  setAccessibleName(tr("Slice"));
  setFocusPolicy(Qt::StrongFocus);
  setCursor(Qt::CrossCursor);
  setMinimumSize(60, 40);
}

void SliceCanvas::setPlane(const Plane& plane) {
  if (plane.rowAxis != plane_.rowAxis || plane.columnAxis != plane_.columnAxis) clearFrames();
  outdated_ = outdated_ || plane != plane_;
  plane_ = plane;
  viewport_.setCells(plane.rows(), plane.columns());
  layOut();
  pointAt(pointer_);
}

void SliceCanvas::clearFrames() {
  pinned_.reset();
  backdrop_ = frame_ = {};
  pointAt(pointer_);
}

void SliceCanvas::setFrame(Frame frame) {
  if (std::exchange(outdated_, false)) backdrop_ = {};
  frame_ = std::move(frame);
  if (frame_.raster().request.patch == plane_.whole()) backdrop_ = {};
  recolour();
  if (frame_.raster().request.patch == plane_.whole()) backdrop_ = frame_;
  pointAt(pointer_);
  emit frameSet();
}

void SliceCanvas::setCancelled(bool cancelled) {
  cancelled_ = cancelled;
  update();
}

void SliceCanvas::setMargins(SliceMargins margins) {
  const QMargins before = std::exchange(margins_, std::move(margins)).room(fontMetrics());
  update();
  if (before == margins_.room(fontMetrics())) return;
  layOut();
  moved();
}

void SliceCanvas::setColours(const ColourChoice& choice) {
  choice_ = choice;
  recolour();
}

void SliceCanvas::recolour() {
  if (!frame_) return;
  scale_ = ColourScale(choice_, frame_.contrast, theme::isDark(palette()));
  frame_.colour(scale_);
  backdrop_.colour(scale_);
  update();
}

bool SliceCanvas::isSharp() const {
  return frame_ && !outdated_ && !frame_.raster().sampled && frame_.raster().request == viewport_.request();
}

bool SliceCanvas::hasRoomForNumbers() const {
  const QSizeF cell = viewport_.cellSize();
  return cell.width() >= fontMetrics().horizontalAdvance("-0.0000") + 6 &&
         cell.height() >= fontMetrics().height();
}

void SliceCanvas::setFocusOn(const Viewport::Focus& focus) {
  viewport_.setFocus(focus);
  moved();
}

void SliceCanvas::zoomBy(double factor) {
  viewport_.zoomBy(factor, viewport_.coveredArea().center());
  moved();
}

void SliceCanvas::pinCell(int64_t row, int64_t column) {
  pointAt(viewport_.rectOf(pinned_.emplace(Patch{{.start = row}, {.start = column}})).center());
}

void SliceCanvas::layOut() {
  const QRectF area = rect().marginsRemoved(margins_.room(fontMetrics()));
  viewport_.setArea({area.topLeft(), area.size().expandedTo({20, 20})});
}

void SliceCanvas::moved() {
  pointAt(pointer_);
  emit viewportChanged();
}

Interval SliceCanvas::lineRange() const {
  const Interval extremes = frame_.contrast.extremes;
  const auto finite = [](double value) { return std::clamp(value, -DBL_MAX, DBL_MAX); };
  return {finite(valueAt(-0.06, extremes)), finite(valueAt(1.08, extremes))};
}

void SliceCanvas::paintTopLine(const SlicePainter& paint) const {
  const QRectF area = viewport_.coveredArea();
  const int line = fontMetrics().height();
  // A narrow picture lends it the room to its left. To its right is a profile's label.
  QRectF room(area.left(), area.top() - line - 4, area.width(), line);
  if (const QRect whole = rect().marginsRemoved(margins_.room(fontMetrics()));
      area.width() < whole.width() / 2.0)
    room.setLeft(whole.left());
  QFont bold = font();
  bold.setBold(true);
  paint.painter.setFont(bold);
  paint.painter.setPen(palette().color(QPalette::Text));
  paint.painter.drawText(room, Qt::AlignVCenter, caption_);
  if (!caption_.isEmpty())
    room.setLeft(room.left() + QFontMetrics(bold).horizontalAdvance(caption_) + theme::kSpacing);
  paint.painter.setFont(font());
  if (!isLine()) paint.colourBar(room, scale_);
  paint.legend(room, frame_);
}

void SliceCanvas::paintPicture(const SlicePainter& paint) const {
  QPainter& painter = paint.painter;
  const QRectF area = viewport_.coveredArea();
  const QRectF pointed = pointedCells_ ? viewport_.rectOf(*pointedCells_) : QRectF();
  const QColor ink = palette().color(QPalette::Text);
  if (!isLine()) {
    if (!isSharp()) paint.heatMap(backdrop_);
    paint.heatMap(frame_);
  }
  // Faint, so that a cell beneath still shows.
  const QColor faint(ink.red(), ink.green(), ink.blue(), 110);
  for (const auto& [axis, lines] :
       {std::pair(&margins_.rows, Qt::Horizontal), {&margins_.columns, Qt::Vertical}})
    if (axis->groups > 1 && axis->cells > axis->groups)
      paint.boundaries(lines, axis->cells / axis->groups, axis->cells, faint);
  if (firstExtraRow_ && plane_.shape.size() == 2 && plane_.rowAxis)
    paint.boundaries(plane_.isTransposed() ? Qt::Vertical : Qt::Horizontal, *firstExtraRow_,
                     *firstExtraRow_ + 1, QPen(ink, 2, Qt::DashLine));
  if (isLine()) {
    painter.setPen(theme::faintText(palette()));
    if (pointedCells_)
      painter.drawLine(QLineF(pointed.center().x(), area.top(), pointed.center().x(), area.bottom()));
    return paint.line(frame_, lineRange());
  }
  if (hasRoomForNumbers()) paint.numbers(frame_);
  if (std::min(pointed.width(), pointed.height()) < 5) return;
  // One of the two lines shows on any colour.
  painter.setPen(palette().color(QPalette::Base));
  painter.drawRect(pointed.adjusted(1, 1, -2, -2));
  painter.setPen(ink);
  painter.drawRect(pointed.adjusted(0, 0, -1, -1));
}

void SliceCanvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (!frame_) return;
  const SlicePainter paint{painter, viewport_, palette()};
  paintTopLine(paint);
  if (isLine()) margins_.paint(paint, lineRange());
  painter.setClipRect(viewport_.coveredArea());
  paintPicture(paint);
  painter.setClipping(false);
  if (!isLine()) margins_.paint(paint, {});
  if (isSharp() && !isLine()) paint.marks(frame_);
  if (!isSharp()) paint.badge(badgeText());
  theme::paintFocusFrame(painter, *this);
}

QString SliceCanvas::badgeText() const {
  if (frame_.raster().sampled)
    return cancelled_ ? tr("Sampled preview; zoom or press F to go on") : tr("Sampled preview");
  return cancelled_ ? tr("Out of date; zoom or press F to go on") : tr("Updating…");
}

void SliceCanvas::resizeEvent(QResizeEvent* /*event*/) {
  layOut();
  moved();
}

void SliceCanvas::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) recolour();
}

void SliceCanvas::wheelEvent(QWheelEvent* event) {
  viewport_.zoomBy(std::pow(kZoomPerNotch, event->angleDelta().y() / 120.0), event->position());
  moved();
}

void SliceCanvas::keyPressEvent(QKeyEvent* event) {
  const QSizeF step = viewport_.coveredArea().size() / 5;
  switch (event->key()) {
    case Qt::Key_Left: viewport_.panBy({step.width(), 0}); break;
    case Qt::Key_Right: viewport_.panBy({-step.width(), 0}); break;
    case Qt::Key_Up: viewport_.panBy({0, step.height()}); break;
    case Qt::Key_Down: viewport_.panBy({0, -step.height()}); break;
    case Qt::Key_Return:
    case Qt::Key_Enter: pointAt(viewport_.coveredArea().center()); return emit doubleClicked();
    default: return QWidget::keyPressEvent(event);
  }
  moved();
}

void SliceCanvas::mousePressEvent(QMouseEvent* event) {
  pointAt(event->position());
}

void SliceCanvas::mouseMoveEvent(QMouseEvent* event) {
  if (!event->buttons().testFlag(Qt::LeftButton) || !pointer_) return pointAt(event->position());
  viewport_.panBy(event->position() - *pointer_);
  moved();
  pointAt(event->position());
}

void SliceCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
  pointAt(event->position());
  emit doubleClicked();
}

void SliceCanvas::leaveEvent(QEvent* /*event*/) {
  pointAt(std::nullopt);
}

void SliceCanvas::pointAt(std::optional<QPointF> pixel) {
  if (std::exchange(pointer_, pixel) != pixel) emit pointerMoved(pixel);
  std::optional<Patch> cells = pixel && isSharp() ? cellsAt(*pixel) : std::nullopt;
  if (!cells && pinned_ && isSharp() && hasRoomForNumbers() && !viewport_.visibleRectOf(*pinned_).isEmpty())
    cells = pinned_;
  if (std::exchange(pointedCells_, cells) != cells) emit pointedAt(cells);
  update();
}

std::optional<Patch> SliceCanvas::cellsAt(QPointF pixel) const {
  const Raster& raster = frame_.raster();
  // A marked bucket may be a single pixel, which no hand can hit.
  for (const auto& [y, x, isRinged] : frame_.marks) {
    const QRectF box = viewport_.rectOf(raster.cellsOf(y, x));
    const QPointF miss = box.center() - pixel;
    if (box.width() < 3 &&
        std::hypot(miss.x(), isLine() ? 0 : miss.y()) < (isRinged ? kSnapPixels : kSnapPixels / 3))
      return raster.cellsOf(y, x);
  }
  if (!viewport_.coveredArea().contains(pixel)) return std::nullopt;
  const QPointF cell = viewport_.toCells(pixel);
  const auto bucket = [](double position, const Range& range, int64_t perBucket) {
    return std::clamp<int64_t>(static_cast<int64_t>(position) - range.start, 0, range.count - 1) / perBucket;
  };
  const Raster::Request& request = raster.request;
  return raster.cellsOf(bucket(cell.y(), request.patch.rows, request.rowsPerBucket),
                        bucket(cell.x(), request.patch.columns, request.columnsPerBucket));
}

}  // namespace loupe
