#include "views/parts/pages/banner.h"

#include <QBoxLayout>
#include <QPainter>

#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

constexpr int kBannerIconSide = 26;
constexpr int kBannerPadding = 6;

}  // namespace

QColor colourOf(Tone tone, const QPalette& palette) {
  const bool isDark = theme::isDark(palette);
  switch (tone) {
    case Tone::Sound: return isDark ? QColor(0x4AC26B) : QColor(0x1A7F37);
    case Tone::Related: return isDark ? QColor(0x58A6FF) : QColor(0x0969DA);
    case Tone::Doubtful: return theme::severityColour(Severity::Warning, palette);
    case Tone::Faulty: return theme::severityColour(Severity::Error, palette);
    default: return theme::faintText(palette);
  }
}

QIcon iconOf(Tone tone, const QPalette& palette) {
  switch (tone) {
    case Tone::Sound: return theme::soundIcon(palette);
    case Tone::Related: return theme::changeIcon(palette);
    case Tone::Doubtful: return theme::severityIcon(Severity::Warning, palette);
    case Tone::Faulty: return theme::severityIcon(Severity::Error, palette);
    default: return theme::severityIcon(Severity::Note, palette);
  }
}

Banner::Banner() : firstLine_(new QHBoxLayout), lines_(new QVBoxLayout(this)) {
  headline_->setObjectName("headline");
  headline_->setFont(theme::titleFont(font()));
  reasons_->setObjectName("reasons");
  firstLine_->setSpacing(theme::kSpacing);
  firstLine_->addWidget(headline_, 1);
  lines_->setContentsMargins(kBannerIconSide + 2 * theme::kMargin, kBannerPadding, theme::kMargin,
                             kBannerPadding);
  lines_->setSpacing(1);
  lines_->addLayout(firstLine_);
  lines_->addWidget(reasons_);
}

void Banner::display(Tone tone, const QString& headline) {
  tone_ = tone;
  headline_->setText(headline);
  update();
}

void Banner::addButton(QWidget* button) {
  firstLine_->addWidget(button);
}

void Banner::addLine(QWidget* line) {
  lines_->addWidget(line);
}

void Banner::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QColor colour = colourOf(tone_, palette());
  const QColor base = palette().color(QPalette::Base);
  painter.fillRect(rect(), theme::blend(base, colour, theme::isDark(palette()) ? 0.16 : 0.1));
  painter.fillRect(0, height() - 1, width(), 1, theme::blend(base, colour, 0.4));
  const int lastLine = (reasons_->isHidden() ? headline_ : reasons_)->geometry().bottom();
  const int top = (headline_->y() + lastLine - kBannerIconSide) / 2;
  iconOf(tone_, palette()).paint(&painter, theme::kMargin, top, kBannerIconSide, kBannerIconSide);
}

}  // namespace loupe
