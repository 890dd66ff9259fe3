#include "views/timing/phase_legend.h"

#include <QPainter>

#include "model/items/qt_text.h"
#include "model/tensor/text.h"
#include "views/theme/theme.h"
#include "views/timing/timing_chart.h"

namespace loupe {

void PhaseLegend::setTimes(const PhaseTimes& times) {
  times_ = times;
  setFixedHeight(static_cast<int>(kPhases.size()) * rowHeight());
  update();
}

void PhaseLegend::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const int swatch = fontMetrics().ascent() - 1;
  for (int top = 0; const PhaseInfo& info : kPhases) {
    painter.fillRect(0, top + (rowHeight() - swatch) / 2, swatch, swatch, colourOf(info.phase));
    int left = swatch + theme::kSpacing;
    const auto write = [&](const QString& text, const QString& widest, Qt::Alignment alignment) {
      const int columnWidth = std::min(fontMetrics().horizontalAdvance(widest) + 2, width() - left);
      painter.drawText(left, top, columnWidth, rowHeight(), static_cast<int>(alignment | Qt::AlignVCenter),
                       fontMetrics().elidedText(text, Qt::ElideRight, columnWidth));
      left += columnWidth + theme::kMargin;
    };
    const double time = times_[info.phase];
    painter.setPen(time > 0 ? palette().color(QPalette::Text) : theme::faintText(palette()));
    write(qt(info.name), qt(kPhases.back().name), Qt::AlignLeft);
    write(qt(humanMilliseconds(time)), "0000 ms", Qt::AlignRight);
    painter.setPen(theme::faintText(palette()));
    write(time > 0 ? QString::number(100 * time / times_.total(), 'f', 1) + '%' : "", "100.0%",
          Qt::AlignRight);
    write(qt(info.meaning), qt(info.meaning), Qt::AlignLeft);
    top += rowHeight();
  }
}

}  // namespace loupe
