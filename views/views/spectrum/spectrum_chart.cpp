#include "views/views/spectrum/spectrum_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe {

void SpectrumChart::setValues(std::vector<double> values, bool logarithmic) {
  // Smaller values than this share of the largest may be rounding noise.
  constexpr double kFloor = 1e-4;
  values_ = std::move(values);
  decades_.reset();
  if (logarithmic)
    decades_ = {std::log10(std::max(values_.back() / 2, kFloor * values_.front())),
                std::log10(values_.front()) + 0.05};
  const double gap = values_.size() <= 128 ? 0.1 : 0;
  Steps steps{.edges = {0}, .colour = theme::accent(palette())};
  for (size_t i = 0; i < values_.size(); ++i) {
    steps.heights.insert(steps.heights.end(), {0, heightOf(values_[i])});
    steps.edges.insert(steps.edges.end(), {(i + gap) / values_.size(), (i + 1 - gap) / values_.size()});
  }
  setSteps({steps});
  mark(-1);
}

double SpectrumChart::heightOf(double value) const {
  if (!decades_) return value / values_.front() / 1.05;
  return value > 0 ? std::max(shareOf(std::log10(value), *decades_), 0.0) : 0;
}

QRectF SpectrumChart::plotArea() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).marginsRemoved(
      QMarginsF(fontMetrics().horizontalAdvance("0.000000") + theme::kMargin, line, 2 * line, 2 * line));
}

Ticks SpectrumChart::bottomTicks() const {
  // People count singular values from 1.
  return values_.empty() ? Ticks()
                         : indexTicks({1, values_.size() + 1.0}, static_cast<int>(plotArea().width() / 50));
}

Ticks SpectrumChart::leftTicks() const {
  if (values_.empty()) return {};
  if (!decades_) return valueTicks({0, 1.05 * values_.front()}, static_cast<int>(plotArea().height() / 50));
  Ticks ticks;
  const bool isShort = decades_->high - decades_->low < 2.5;
  for (auto power = static_cast<int>(std::floor(decades_->low)); power <= decades_->high; ++power) {
    for (const int factor : {1, 2, 5}) {
      const double position = shareOf(power + std::log10(factor), *decades_);
      if (position >= 0 && position <= 1 && (isShort || factor == 1))
        ticks.push_back({position, qt(rounded(factor * std::pow(10.0, power), 4))});
    }
  }
  return ticks;
}

void SpectrumChart::paintOverlay(QPainter& painter) const {
  theme::paintFocusFrame(painter, *this);
  if (marked_ < 0) return;
  const QRectF area = plotArea();
  const double width = area.width() / values_.size();
  QColor shade = palette().color(QPalette::Text);
  shade.setAlpha(56);
  painter.fillRect(QRectF(area.left() + marked_ * width, area.top(), std::max(width, 1.0), area.height()),
                   shade);
}

void SpectrumChart::mark(int position) {
  marked_ = std::min(position, static_cast<int>(values_.size()) - 1);
  update();
  emit valueMarked(marked_);
}

void SpectrumChart::mouseMoveEvent(QMouseEvent* event) {
  const QRectF area = plotArea();
  mark(area.contains(event->position())
           ? static_cast<int>((event->position().x() - area.left()) / area.width() * values_.size())
           : -1);
}

void SpectrumChart::leaveEvent(QEvent* /*event*/) {
  mark(-1);
}

void SpectrumChart::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) return event->ignore();
  mark(std::max(marked_ + (event->key() == Qt::Key_Left ? -1 : 1), 0));
}

}  // namespace loupe
