#include "views/pages/compare/candidate_bars.h"

#include <QPainter>

#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

QString chanceText(double probability) {
  if (probability < 0.001) return "<0.1%";
  return QString::number(100 * probability, 'f', probability < 0.1 || probability > 0.99 ? 1 : 0) + '%';
}

}  // namespace

CandidateBars::CandidateBars() {
  setAccessibleName(tr("Likeliest next tokens"));
  setToolTip(tr("What each model expects next. The token that does follow is bold"));
  setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
}

QSize CandidateBars::sizeHint() const {
  return {46 * fontMetrics().averageCharWidth(), 7 * lineHeight() + 2 * theme::kSpacing};
}

void CandidateBars::display(const QString& caption, Sides sides) {
  caption_ = caption;
  sides_ = std::move(sides);
  QStringList spoken{caption};
  for (const std::vector<Bar>& side : sides_)
    if (!side.empty()) spoken << side.front().token + ' ' + chanceText(side.front().probability);
  setAccessibleDescription(spoken.join("; "));
  update();
}

void CandidateBars::paintBar(QPainter& painter, const QRect& line, const Bar& bar) const {
  QRect filled = line.adjusted(0, 1, 0, -1);
  filled.setWidth(std::max(1, static_cast<int>(bar.probability * line.width())));
  painter.fillRect(filled, theme::blend(palette().base().color(), theme::accent(palette()), 0.28));

  QFont letters = font();
  letters.setBold(bar.isNext);
  painter.setFont(letters);
  painter.setPen(palette().text().color());
  const QRect inner = line.adjusted(4, 0, -4, 0);
  const QString percent = chanceText(bar.probability);
  const int room = inner.width() - painter.fontMetrics().horizontalAdvance(percent) - theme::kSpacing;
  painter.drawText(inner, Qt::AlignVCenter,
                   painter.fontMetrics().elidedText(bar.token, Qt::ElideRight, room));
  painter.drawText(inner, Qt::AlignVCenter | Qt::AlignRight, percent);
  painter.setFont(font());
}

void CandidateBars::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  const QRect top(theme::kMargin, theme::kSpacing, width() - 2 * theme::kMargin, lineHeight());
  painter.setPen(palette().text().color());
  painter.drawText(top, Qt::AlignVCenter, fontMetrics().elidedText(caption_, Qt::ElideMiddle, top.width()));

  const int columnWidth = (top.width() - theme::kMargin) / 2;
  for (int side = 0; side < std::ssize(sides_); ++side) {
    QRect line(top.left() + side * (columnWidth + theme::kMargin), top.bottom() + 1, columnWidth,
               lineHeight());
    painter.setPen(theme::faintText(palette()));
    painter.drawText(line, Qt::AlignVCenter, tr("%1 expects").arg(side == 0 ? "A" : "B"));
    for (const Bar& bar : sides_[side]) {
      line.translate(0, lineHeight());
      paintBar(painter, line, bar);
    }
  }
}

}  // namespace loupe
