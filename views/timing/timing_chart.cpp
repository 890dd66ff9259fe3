#include "views/timing/timing_chart.h"

#include <QMouseEvent>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/common/theme.h"

namespace loupe {
namespace {

constexpr int kTopMargin = 6;

}  // namespace

QColor colourOf(Phase phase) {
  // Okabe and Ito's colours, which stay apart under every common colour blindness.
  constexpr std::array<QRgb, kPhases.size()> kColours{0x999999, 0xCC79A7, 0xD55E00, 0x0072B2,
                                                      0x56B4E9, 0xE69F00, 0x009E73};
  return kColours[static_cast<size_t>(phase)];
}

void TimingChart::setBars(std::vector<Bar> bars, double longest) {
  bars_ = std::move(bars);
  longest_ = std::max(longest, 1e-6);
  std::vector<BarLayer> layers;
  for (const PhaseInfo& info : kPhases) {
    BarLayer& layer = layers.emplace_back(BarLayer{.colour = colourOf(info.phase)});
    for (const Bar& bar : bars_) layer.lengths.push_back(bar.phases[info.phase] / longest_);
  }
  setStackedBars(layers);
}

int TimingChart::heightFor(int bars) const {
  return kTopMargin + (bars + 1) * rowHeight() + 4;
}

int TimingChart::barsThatFit() const {
  return std::max((height() - heightFor(0)) / rowHeight(), 1);
}

QRectF TimingChart::plotArea() const {
  const int left = width() * 3 / 10;
  const int right = fontMetrics().horizontalAdvance("0000 ms  0000 MiB/s") + 2 * theme::kMargin;
  return QRect(left, kTopMargin, std::max(width() - left - right, 20),
               std::max<int>(static_cast<int>(bars_.size()), 1) * rowHeight());
}

Ticks TimingChart::bottomTicks() const {
  using Unit = std::pair<double, const char*>;
  Unit unit{1e-3, " µs"};
  for (const Unit& larger : {Unit{1, " ms"}, Unit{1e3, " s"}})
    unit = longest_ >= 2 * larger.first ? larger : unit;
  Ticks ticks = valueTicks({0, longest_ / unit.first}, static_cast<int>(plotArea().width() / 60));
  for (Tick& tick : ticks) tick.label += tick.position > 0 ? unit.second : "";
  return ticks;
}

void TimingChart::paintOverlay(QPainter& painter) const {
  const QRectF area = plotArea();
  const double timeWidth = fontMetrics().horizontalAdvance("0000 ms") + theme::kSpacing;
  for (double top = area.top(); const Bar& bar : bars_) {
    const auto write = [&](double left, double right, const QString& text) {
      painter.drawText(QRectF(left, top, right - left, rowHeight()), Qt::AlignRight | Qt::AlignVCenter,
                       fontMetrics().elidedText(text, Qt::ElideMiddle, static_cast<int>(right - left)));
    };
    painter.setPen(palette().color(QPalette::Text));
    write(theme::kMargin, area.left() - theme::kSpacing, bar.name);
    write(area.right(), area.right() + timeWidth, qt(humanMilliseconds(bar.phases.total())));
    painter.setPen(theme::faintText(palette()));
    write(area.right() + timeWidth, width() - theme::kMargin,
          qt(humanThroughput(bar.bytes, bar.phases.total())));
    top += rowHeight();
  }
}

int TimingChart::barAt(const QMouseEvent& event) const {
  const double row = (event.position().y() - kTopMargin) / rowHeight();
  return row >= 0 && row < bars_.size() ? static_cast<int>(row) : -1;
}

void TimingChart::resizeEvent(QResizeEvent* event) {
  Chart::resizeEvent(event);
  emit resized();
}

void TimingChart::mouseMoveEvent(QMouseEvent* event) {
  emit barHovered(barAt(*event));
}

void TimingChart::mouseDoubleClickEvent(QMouseEvent* event) {
  if (barAt(*event) >= 0) emit barActivated(barAt(*event));
}

void TimingChart::wheelEvent(QWheelEvent* event) {
  event->ignore();
}

void TimingChart::leaveEvent(QEvent* /*event*/) {
  emit barHovered(-1);
}

}  // namespace loupe
