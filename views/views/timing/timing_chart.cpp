#include "views/views/timing/timing_chart.h"

#include <QMouseEvent>
#include <QPainter>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/focus_order.h"

namespace loupe {

QColor colourOf(Phase phase) {
  // Okabe and Ito's colours, which stay apart under every common colour blindness.
  constexpr std::array<QRgb, kPhases.size()> kColours{0x999999, 0xCC79A7, 0xD55E00, 0x0072B2,
                                                      0x56B4E9, 0xE69F00, 0x009E73};
  return kColours[static_cast<size_t>(phase)];
}

Ticks timeTicks(double longestMilliseconds, double pixels) {
  using Unit = std::pair<double, const char*>;
  Unit unit{1e-3, " µs"};
  for (const Unit& larger : {Unit{1, " ms"}, Unit{1e3, " s"}})
    unit = longestMilliseconds >= 2 * larger.first ? larger : unit;
  Ticks ticks = valueTicks({0, longestMilliseconds / unit.first}, static_cast<int>(pixels / 60));
  for (Tick& tick : ticks) tick.label += tick.position > 0 ? unit.second : "";
  return ticks;
}

void TimingChart::setBars(std::vector<Bar> bars) {
  bars_ = std::move(bars);
  focused_ = 0;
  longest_ = 1e-6;
  for (const Bar& bar : bars_) longest_ = std::max(longest_, bar.total());
  setFixedHeight(static_cast<int>(bars_.size() + 1) * rowHeight() + 2);
  std::vector<BarLayer> layers;
  for (const PhaseInfo& info : kPhases) {
    BarLayer& layer = layers.emplace_back(BarLayer{.colour = colourOf(info.phase)});
    for (const Bar& bar : bars_) layer.lengths.push_back(bar.phases[info.phase] / longest_);
  }
  BarLayer& rest = layers.emplace_back(BarLayer{.colour = theme::rule(palette())});
  for (const Bar& bar : bars_) rest.lengths.push_back(bar.rest / longest_);
  setStackedBars(layers);
}

void TimingChart::setCurrentBar(int bar) {
  current_ = bar;
  update();
}

QRectF TimingChart::plotArea() const {
  const int left =
      std::min(width() / 2, fontMetrics().horizontalAdvance("model.layers.00.self_attn.q_proj.weight") +
                                2 * theme::kMargin);
  const int right = fontMetrics().horizontalAdvance("0000 ms  0000 MiB/s") + 2 * theme::kMargin;
  return QRect(left, 0, std::max(width() - left - right, 20),
               std::max<int>(static_cast<int>(bars_.size()), 1) * rowHeight());
}

Ticks TimingChart::bottomTicks() const {
  return timeTicks(longest_, plotArea().width());
}

void TimingChart::paintOverlay(QPainter& painter) const {
  const QRectF area = plotArea();
  if (hasFocus())
    painter.fillRect(0, focused_ * rowHeight(), width(), rowHeight(), QColor(128, 128, 128, 50));
  const double timeWidth = fontMetrics().horizontalAdvance("0000 ms") + theme::kSpacing;
  for (int row = 0; const Bar& bar : bars_) {
    const auto write = [&](double left, double right, Qt::Alignment side, const QString& text) {
      painter.drawText(
          QRectF(left, row * rowHeight(), right - left, rowHeight()),
          static_cast<int>(side | Qt::AlignVCenter),
          painter.fontMetrics().elidedText(text, Qt::ElideMiddle, static_cast<int>(right - left)));
    };
    QFont nameFont = font();
    nameFont.setBold(row == current_);
    painter.setFont(nameFont);
    painter.setPen(palette().color(QPalette::Text));
    write(0, area.left() - theme::kSpacing, Qt::AlignLeft, bar.name);
    painter.setFont(font());
    write(area.right(), area.right() + timeWidth, Qt::AlignRight, qt(humanMilliseconds(bar.total())));
    painter.setPen(theme::faintText(palette()));
    write(area.right() + timeWidth, width() - 2, Qt::AlignRight, qt(humanThroughput(bar.bytes, bar.total())));
    ++row;
  }
}

int TimingChart::barAt(const QMouseEvent& event) const {
  const double row = event.position().y() / rowHeight();
  return row >= 0 && row < bars_.size() ? static_cast<int>(row) : -1;
}

void TimingChart::mousePressEvent(QMouseEvent* event) {
  if (barAt(*event) >= 0 && event->button() == Qt::LeftButton) emit barClicked(barAt(*event));
}

void TimingChart::mouseMoveEvent(QMouseEvent* event) {
  emit barHovered(barAt(*event));
}

void TimingChart::mouseDoubleClickEvent(QMouseEvent* event) {
  if (barAt(*event) >= 0) emit barActivated(barAt(*event));
}

void TimingChart::leaveEvent(QEvent* /*event*/) {
  emit barHovered(-1);
}

void TimingChart::focusInEvent(QFocusEvent* /*event*/) {
  update();
  emit barHovered(bars_.empty() ? -1 : focused_);
}

void TimingChart::focusOutEvent(QFocusEvent* /*event*/) {
  update();
  emit barHovered(-1);
}

void TimingChart::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Return || key == Qt::Key_Enter) {
    emit barClicked(focused_);
    return emit barActivated(focused_);
  }
  const int wanted = focused_ + (key == Qt::Key_Down ? 1 : key == Qt::Key_Up ? -1 : 0);
  if (wanted == focused_ || wanted < 0 || wanted >= std::ssize(bars_)) return event->ignore();
  focused_ = wanted;
  scrollIntoView(*this, {0, focused_ * rowHeight()});
  update();
  emit barHovered(focused_);
}

}  // namespace loupe
