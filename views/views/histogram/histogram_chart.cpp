#include "views/views/histogram/histogram_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr double kHeadroom = 1.05;
/// A bin with any value at all stays visible beside one with millions.
constexpr double kLeastHeight = 0.004;
/// Below 1, so that a count of 1 has a height on the logarithmic scale.
constexpr double kLogarithmicFloor = 0.5;
constexpr double kShortestDragPixels = 5;

QString countLabel(double count) {
  for (const auto& [unit, suffix] : {std::pair{1e9, " B"}, {1e6, " M"}, {1e3, " K"}})
    if (count >= unit) return QString::number(count / unit) + suffix;
  return QString::number(count);
}

}  // namespace

void HistogramChart::setHistogram(std::shared_ptr<const Histogram> histogram, const Histogram* overlay,
                                  bool logarithmic) {
  histogram_ = std::move(histogram);
  logarithmic_ = logarithmic;
  const int64_t own = std::ranges::max(histogram_->counts);
  const int64_t other = overlay ? std::ranges::max(overlay->counts) : own;
  int64_t tallest = std::max(own, other);
  // Quantising piles values up at zero. That one bar may run off the top, or it would flatten all the others.
  if (const int64_t lower = std::min(own, other); !logarithmic && lower > 0)
    tallest = std::min(tallest, 2 * lower);
  tallest_ = std::max<int64_t>(tallest, 1);
  std::vector all{stepsOf(*histogram_, theme::accent(palette()))};
  if (overlay) all.push_back(stepsOf(*overlay, QColor(255, 150, 20, 150)));
  setSteps(all);
  hover(-1);
}

Steps HistogramChart::stepsOf(const Histogram& histogram, const QColor& colour) const {
  if (range().low == range().high) return {{0.48, 0.52}, {heightOf(tallest_)}, colour};
  Steps steps{.edges = {0}, .colour = colour};
  for (const int64_t count : histogram.counts) {
    steps.heights.push_back(count > 0 ? std::clamp(heightOf(count), kLeastHeight, 1.0) : 0);
    steps.edges.push_back(static_cast<double>(steps.heights.size()) / histogram.counts.size());
  }
  return steps;
}

double HistogramChart::heightOf(double count) const {
  const double share = logarithmic_
                           ? std::log(count / kLogarithmicFloor) / std::log(tallest_ / kLogarithmicFloor)
                           : count / tallest_;
  return share / kHeadroom;
}

QRectF HistogramChart::plotArea() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).marginsRemoved(
      QMarginsF(fontMetrics().horizontalAdvance("0000000") + theme::kMargin, line, 2 * line, 2 * line));
}

Ticks HistogramChart::bottomTicks() const {
  return histogram_ ? valueTicks(range(), static_cast<int>(plotArea().width() / 70)) : Ticks();
}

Ticks HistogramChart::leftTicks() const {
  Ticks ticks;
  if (logarithmic_) {
    for (int64_t count = 1; count <= tallest_; count *= 10)
      ticks.push_back({heightOf(count), countLabel(count)});
    return ticks;
  }
  const Interval counts{0, tallest_ * kHeadroom};
  for (const Tick& tick :
       valueTicks(counts, static_cast<int>(std::min(plotArea().height() / 50, tallest_)))) {
    const double count = valueAt(tick.position, counts);
    if (std::abs(count - std::round(count)) < 0.01)
      ticks.push_back({tick.position, countLabel(std::round(count))});
  }
  return ticks;
}

void HistogramChart::paintOverlay(QPainter& painter) const {
  theme::paintFocusFrame(painter, *this);
  const QRectF area = plotArea();
  const auto shade = [&](double from, double to, int alpha) {
    QColor colour = palette().color(QPalette::Text);
    colour.setAlpha(alpha);
    painter.fillRect(QRectF(area.left() + from * area.width(), area.top(),
                            std::max((to - from) * area.width(), 1.0), area.height()),
                     colour);
  };
  if (drag_)
    shade(std::min(drag_->low, drag_->high), std::max(drag_->low, drag_->high), 36);
  else if (hoveredBin_ >= 0 && range().low < range().high)
    shade(markedShares().low, markedShares().high, 56);
}

double HistogramChart::shareAt(const QMouseEvent& event) const {
  return std::clamp((event.position().x() - plotArea().left()) / plotArea().width(), 0.0, 1.0);
}

Interval HistogramChart::markedShares() const {
  const auto bins = static_cast<double>(histogram_->counts.size());
  const int anchor = anchorBin_.value_or(hoveredBin_);
  return {std::min(anchor, hoveredBin_) / bins, (std::max(anchor, hoveredBin_) + 1) / bins};
}

void HistogramChart::hover(int bin) {
  hoveredBin_ = bin;
  anchorBin_.reset();
  update();
  emit binHovered(bin);
}

void HistogramChart::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton && histogram_) drag_ = {shareAt(*event), shareAt(*event)};
}

void HistogramChart::mouseMoveEvent(QMouseEvent* event) {
  if (drag_) drag_->high = shareAt(*event);
  if (!histogram_ || !plotArea().contains(event->position())) return hover(-1);
  const auto bins = static_cast<int>(histogram_->counts.size());
  hover(range().low < range().high ? std::min(static_cast<int>(shareAt(*event) * bins), bins - 1) : bins - 1);
}

void HistogramChart::mouseReleaseEvent(QMouseEvent* event) {
  if (!drag_) return;
  const double from = std::min(drag_->low, shareAt(*event));
  const double to = std::max(drag_->low, shareAt(*event));
  drag_.reset();
  update();
  const Interval chosen{valueAt(from, range()), valueAt(to, range())};
  if ((to - from) * plotArea().width() >= kShortestDragPixels && chosen.low < chosen.high)
    emit rangeChosen(chosen);
}

void HistogramChart::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  emit resetWanted();
}

void HistogramChart::leaveEvent(QEvent* /*event*/) {
  hover(-1);
}

/// The arrows move from bin to bin, and with Shift mark a range, which Enter zooms to.
void HistogramChart::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Escape) return emit resetWanted();
  if (!histogram_) return event->ignore();
  const auto bins = static_cast<int>(histogram_->counts.size());
  const int from = hoveredBin_ < 0 ? bins / 2 : hoveredBin_;
  if (key == Qt::Key_Return || key == Qt::Key_Enter) {
    hoveredBin_ = from;
    const Interval chosen{valueAt(markedShares().low, range()), valueAt(markedShares().high, range())};
    if (chosen.low < chosen.high) emit rangeChosen(chosen);
    return;
  }
  const int stride = key == Qt::Key_PageUp || key == Qt::Key_PageDown ? std::max(bins / 16, 1) : 1;
  const int direction = key == Qt::Key_Left || key == Qt::Key_PageUp      ? -1
                        : key == Qt::Key_Right || key == Qt::Key_PageDown ? 1
                                                                          : 0;
  if (direction == 0) return event->ignore();
  const int to = std::clamp(from + direction * stride, 0, bins - 1);
  const int anchor = anchorBin_.value_or(from);
  hover(to);
  if (event->modifiers().testFlag(Qt::ShiftModifier)) anchorBin_ = anchor;
}

}  // namespace loupe
