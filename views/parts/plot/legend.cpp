#include "views/parts/plot/legend.h"

#include <QPainter>

#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe {

void Swatch::paint(QPainter& painter, const QRect& cell) const {
  painter.fillRect(cell, brush);
  if (!outline) return;
  painter.setPen(QPen(*outline, 3, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter.drawRect(cell.adjusted(1, 1, -2, -2));
}

Legend::Legend() {
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void Legend::display(std::vector<Entry> entries, std::optional<Ramp> ramp) {
  entries_ = std::move(entries);
  ramp_ = std::move(ramp);
  QStringList parts;
  if (ramp_) parts << tr("%1 from %2 to %3").arg(ramp_->caption, ramp_->low, ramp_->high);
  for (const Entry& entry : entries_) parts << entry.meaning;
  setAccessibleName(parts.join(", "));
  setToolTip(plainToolTip(accessibleName()));
  update();
}

QSize Legend::sizeHint() const {
  return {0, fontMetrics().height() + 4};
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
  constexpr int kRampWidth = 110;
  QPainter painter(this);
  const int side = fontMetrics().ascent();
  const int top = (height() - side) / 2;
  int left = 0;
  const auto write = [&](const QString& text, int spaceAfter) {
    painter.setPen(theme::faintText(palette()));
    painter.drawText(rect().adjusted(left, 0, 0, 0), Qt::AlignVCenter | Qt::TextSingleLine,
                     fontMetrics().elidedText(text, Qt::ElideRight, width() - left));
    left += fontMetrics().horizontalAdvance(text) + spaceAfter;
  };
  if (ramp_) {
    write(ramp_->caption, theme::kMargin);
    write(ramp_->low, 5);
    for (int x = 0; x < kRampWidth; ++x)
      painter.fillRect(left++, top, 1, side, QColor(ramp_->scale.colourAt((x + 0.5) / kRampWidth)));
    left += 5;
    write(ramp_->high, 2 * theme::kMargin);
  }
  for (const Entry& entry : entries_) {
    entry.swatch.paint(painter, {left, top, side, side});
    // The faintest colours would vanish against the window.
    painter.setPen(theme::faintText(palette()));
    if (entry.swatch.brush != Qt::NoBrush) painter.drawRect(left, top, side - 1, side - 1);
    left += entry.swatch.brush == Qt::NoBrush && !entry.swatch.outline ? 0 : side + 5;
    write(entry.meaning, 2 * theme::kSpacing);
  }
}

}  // namespace loupe
