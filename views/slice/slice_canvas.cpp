#include "views/slice/slice_canvas.h"

#include <QMouseEvent>
#include <QPainter>
#include <cfloat>
#include <cmath>

#include "views/plot/axes.h"
#include "views/slice/slice_painting.h"
#include "views/theme/theme.h"

namespace loupe {
namespace {

constexpr double kBarWidth = 12;
constexpr double kBarGap = 16;
constexpr double kSnapPixels = 10;
constexpr double kZoomPerNotch = 1.35;

QString axisTitle(const Plane& plane, std::optional<size_t> axis) {
  return axis ? QString("dim %1 (%2)").arg(*axis).arg(plane.shape[*axis]) : QString();
}

}  // namespace

SliceCanvas::SliceCanvas() {
  setMouseTracking(true);
  setAccessibleName(tr("Slice"));
  setFocusPolicy(Qt::StrongFocus);
  setCursor(Qt::CrossCursor);
  setMinimumSize(260, 150);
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

void SliceCanvas::setSharedContrast(const std::optional<Contrast>& contrast) {
  sharedContrast_ = contrast;
  recolour();
}

void SliceCanvas::setColours(const ColourChoice& choice) {
  choice_ = choice;
  recolour();
}

void SliceCanvas::recolour() {
  if (!frame_) return;
  scale_ = ColourScale(choice_, contrast(), theme::isDark(palette()));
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
  const QFontMetrics metrics = fontMetrics();
  const int line = metrics.height();
  const int numberWidth = metrics.horizontalAdvance("-0.00000");
  const int left =
      isLine() ? numberWidth + line : metrics.horizontalAdvance(QString::number(plane_.rows())) + line;
  const QMarginsF margins(left + line + theme::kSpacing, 2 * line,
                          isLine() ? 2 * line : kBarGap + kBarWidth + numberWidth + line, 3 * line);
  const QRectF area = QRectF(rect()).marginsRemoved(margins);
  viewport_.setArea({area.topLeft(), area.size().expandedTo({20, 20})});
}

void SliceCanvas::moved() {
  pointAt(pointer_);
  emit viewportChanged();
}

Interval SliceCanvas::lineRange() const {
  const Interval extremes = contrast().extremes;
  const auto finite = [](double value) { return std::clamp(value, -DBL_MAX, DBL_MAX); };
  return {finite(valueAt(-0.06, extremes)), finite(valueAt(1.08, extremes))};
}

void SliceCanvas::paintAxes(QPainter& painter) const {
  const QRectF area = viewport_.coveredArea();
  const QPointF first = viewport_.toCells(area.topLeft());
  const QPointF last = viewport_.toCells(area.bottomRight());
  const int labelWidth = fontMetrics().horizontalAdvance(QString::number(plane_.columns())) + 24;
  const Ticks bottom = indexTicks({first.x(), last.x()}, static_cast<int>(area.width() / labelWidth));
  const int most = static_cast<int>(area.height() / 40);
  const Ticks left = isLine() ? scaleTicks(lineRange(), most) : indexTicks({last.y(), first.y()}, most);
  if (isLine()) paintGrid(painter, area, bottom, left, palette());
  paintBottomAxis(painter, area, bottom, palette());
  paintUprightAxis(painter, area, Qt::LeftEdge, left, palette());

  const double line = fontMetrics().height();
  painter.drawText(QRectF(area.center().x() - 200, area.bottom() + 1.6 * line, 400, line), Qt::AlignCenter,
                   axisTitle(plane_, plane_.columnAxis));
  if (isLine()) return;
  painter.save();
  painter.translate(area.left() - fontMetrics().horizontalAdvance(QString::number(plane_.rows())) - 2 * line,
                    area.center().y());
  painter.rotate(-90);
  painter.drawText(QRectF(-200, 0, 400, line), Qt::AlignCenter, axisTitle(plane_, plane_.rowAxis));
  painter.restore();
}

void SliceCanvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (!frame_) return;
  const QRectF area = viewport_.coveredArea();
  const SlicePainter paint{painter, viewport_, palette()};
  paintAxes(painter);
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(area.topLeft() - QPointF(0, 8), caption_);
  paint.legend(
      area.topLeft() + QPointF(caption_.isEmpty() ? 0 : fontMetrics().horizontalAdvance(caption_) + 16, -8),
      frame_.specials);

  painter.setClipRect(area);
  const QRectF pointed = pointedCells_ ? viewport_.rectOf(*pointedCells_) : QRectF();
  if (isLine()) {
    painter.setPen(theme::faintText(palette()));
    if (pointedCells_)
      painter.drawLine(QLineF(pointed.center().x(), area.top(), pointed.center().x(), area.bottom()));
    paint.line(frame_, lineRange());
  } else {
    if (!isSharp()) paint.heatMap(backdrop_);
    paint.heatMap(frame_);
    if (hasRoomForNumbers()) paint.numbers(frame_);
    painter.setPen(palette().color(QPalette::Text));
    if (std::min(pointed.width(), pointed.height()) >= 5) painter.drawRect(pointed.adjusted(0, 0, -1, -1));
  }
  painter.setClipping(false);

  if (!isLine()) {
    const double barHeight = std::max(area.height(), std::min(180.0, height() / 2.0));
    paint.colourBar(
        QRectF(area.right() + kBarGap, area.center().y() - barHeight / 2, kBarWidth, barHeight).toRect(),
        scale_);
    if (isSharp()) paint.marks(frame_);
  }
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
