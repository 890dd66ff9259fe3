#include "views/views/timing/timeline.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "views/parts/theme/theme.h"
#include "views/views/timing/timing_chart.h"

namespace loupe {
namespace {

constexpr int kLaneGap = 4;
/// Narrower boxes run together, or the gaps between them would pass for idle time.
constexpr double kLeastSeparateWidth = 5;

}  // namespace

Timeline::Timeline() {
  setMouseTracking(true);
  setFocusPolicy(Qt::TabFocus);
}

void Timeline::setProfile(std::shared_ptr<const LoadProfile> profile) {
  profile_ = std::move(profile);
  hovered_ = nullptr;
  if (profile_)
    setFixedHeight(profile_->threads * laneHeight() + fontMetrics().height() + theme::kSpacing + 2);
  update();
}

int Timeline::laneHeight() const {
  return (profile_->threads <= 4 ? 2 : 1) * fontMetrics().height() + kLaneGap;
}

QRectF Timeline::plotArea() const {
  const int left = fontMetrics().horizontalAdvance(tr("thread %1").arg(profile_->threads)) + theme::kMargin;
  return QRect(left, 0, std::max(width() - left - 2 * theme::kMargin, 20), profile_->threads * laneHeight());
}

QRectF Timeline::boxOf(int thread, double start, double duration) const {
  const QRectF area = plotArea();
  const double scale = area.width() / profile_->wallMilliseconds;
  return {area.left() + start * scale, static_cast<double>(thread * laneHeight()), duration * scale,
          static_cast<double>(laneHeight() - kLaneGap)};
}

QRectF Timeline::boxOf(const TensorLoad& load) const {
  return boxOf(load.thread, load.startMilliseconds, load.phases.total());
}

std::vector<std::vector<PhaseTimes>> Timeline::phasesByPixel() const {
  std::vector lanes(profile_->threads, std::vector<PhaseTimes>(width()));
  const QRectF area = plotArea();
  const double scale = area.width() / profile_->wallMilliseconds;
  const auto add = [&](int thread, double start, const PhaseTimes& phases) {
    const double left = area.left() + start * scale;
    const double right = left + phases.total() * scale;
    for (int x = static_cast<int>(left); x < std::min<double>(right, width()) && right > left; ++x) {
      const double covered = std::min(right, x + 1.0) - std::max<double>(left, x);
      for (const PhaseInfo& info : kPhases)
        lanes[thread][x][info.phase] += covered * phases[info.phase] / phases.total();
    }
  };
  add(0, 0, profile_->opening);
  for (const TensorLoad& load : profile_->tensors) add(load.thread, load.startMilliseconds, load.phases);
  return lanes;
}

void Timeline::paintEvent(QPaintEvent* /*event*/) {
  if (!profile_) return;
  QPainter painter(this);
  const QRectF area = plotArea();
  const Ticks ticks = timeTicks(profile_->wallMilliseconds, area.width());
  paintGrid(painter, area, ticks, {}, palette());
  paintBottomAxis(painter, area, ticks, palette());

  painter.setPen(palette().color(QPalette::Text));
  for (int thread = 0; const std::vector<PhaseTimes>& columns : phasesByPixel()) {
    const QRect lane = boxOf(thread, 0, 0).toRect();
    painter.drawText(0, lane.top(), lane.left(), lane.height(), Qt::AlignVCenter,
                     tr("thread %1").arg(thread++));
    for (int x = 0; x < width(); ++x) {
      double filled = 0;
      for (const PhaseInfo& info : kPhases) {
        const int top = qRound(filled * lane.height());
        filled += columns[x][info.phase];
        painter.fillRect(x, lane.top() + top, 1, qRound(filled * lane.height()) - top, colourOf(info.phase));
      }
    }
  }
  const double leastSeparate = kLeastSeparateWidth / area.width() * profile_->wallMilliseconds;
  for (const TensorLoad& load : profile_->tensors) {
    if (load.phases.total() < leastSeparate) continue;
    const QRect box = boxOf(load).toAlignedRect();
    painter.fillRect(box.left(), box.top(), 1, box.height(), palette().base());
  }
  if (hovered_) painter.drawRect(boxOf(*hovered_).toAlignedRect().adjusted(0, 0, -1, -1));
}

const TensorLoad* Timeline::firstLoad() const {
  return profile_ && !profile_->tensors.empty() ? &profile_->tensors.front() : nullptr;
}

const TensorLoad* Timeline::loadAt(QPointF position) const {
  if (!profile_ || !plotArea().contains(position)) return nullptr;
  const int thread = static_cast<int>(position.y()) / laneHeight();
  // They are listed by number, which is not the order of loading where views share a storage.
  const auto distance = [&](const TensorLoad& load) {
    const QRectF box = boxOf(load);
    return load.thread == thread ? std::max(box.left() - position.x(), position.x() - box.right()) : width();
  };
  const auto nearest = std::ranges::min_element(profile_->tensors, {}, distance);
  return nearest != profile_->tensors.end() && distance(*nearest) <= 1 ? &*nearest : nullptr;
}

const TensorLoad* Timeline::neighbourOf(const TensorLoad& load, int key) const {
  const int thread = load.thread + (key == Qt::Key_Down ? 1 : 0) - (key == Qt::Key_Up ? 1 : 0);
  const auto distance = [&](const TensorLoad& other) {
    return std::abs(other.startMilliseconds - load.startMilliseconds);
  };
  const TensorLoad* nearest = nullptr;
  for (const TensorLoad& other : profile_->tensors) {
    const double lead = other.startMilliseconds - load.startMilliseconds;
    const bool isBehind = (key == Qt::Key_Left && lead >= 0) || (key == Qt::Key_Right && lead <= 0);
    if (other.thread == thread && !isBehind && (!nearest || distance(other) < distance(*nearest)))
      nearest = &other;
  }
  return nearest;
}

void Timeline::hover(const TensorLoad* load) {
  if (std::exchange(hovered_, load) == load) return;
  update();
  emit loadHovered(load);
}

void Timeline::mouseMoveEvent(QMouseEvent* event) {
  hover(loadAt(event->position()));
}

void Timeline::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const TensorLoad* load = loadAt(event->position())) emit tensorActivated(load->tensor);
}

void Timeline::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (hovered_ && (key == Qt::Key_Return || key == Qt::Key_Enter))
    return emit tensorActivated(hovered_->tensor);
  if (key < Qt::Key_Left || key > Qt::Key_Down || !firstLoad()) return event->ignore();
  if (const TensorLoad* next = hovered_ ? neighbourOf(*hovered_, key) : firstLoad()) hover(next);
}

void Timeline::focusInEvent(QFocusEvent* /*event*/) {
  hover(firstLoad());
}

void Timeline::focusOutEvent(QFocusEvent* /*event*/) {
  hover(nullptr);
}

void Timeline::leaveEvent(QEvent* /*event*/) {
  hover(nullptr);
}

}  // namespace loupe
