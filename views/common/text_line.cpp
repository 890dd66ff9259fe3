#include "views/common/text_line.h"

#include <QPainter>

#include "model/items/qt_text.h"
#include "views/common/offers.h"
#include "views/common/theme.h"

namespace loupe {

TextLine::TextLine(QWidget* parent) : QWidget(parent) {
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  new CopyOffer(this, [this] { return facts_.isEmpty() ? Copies() : Copies{{tr("This Line"), text()}}; });
}

void TextLine::setFacts(QList<Fact> facts) {
  facts_ = std::move(facts);
  setAccessibleName(text());
  setToolTip(plainToolTip(text()));
  update();
}

QString TextLine::text() const {
  QStringList parts;
  for (const Fact& fact : facts_) parts << (fact.caption + ' ' + fact.value).trimmed();
  return parts.join(", ");
}

QSize TextLine::sizeHint() const {
  return {0, fontMetrics().height() + 2};
}

void TextLine::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QFontMetrics metrics = fontMetrics();
  QRect rest = rect();
  const auto draw = [&](const QString& text, const QColor& colour, int spacesAfter) {
    if (text.isEmpty()) return;
    painter.setPen(colour);
    painter.drawText(rest, Qt::AlignVCenter | Qt::TextSingleLine,
                     metrics.elidedText(text, Qt::ElideRight, rest.width()));
    rest.setLeft(rest.left() + metrics.horizontalAdvance(text) +
                 spacesAfter * metrics.horizontalAdvance(' '));
  };
  for (const Fact& fact : facts_) {
    const QColor alarm = theme::severityColour(Severity::Error, palette());
    draw(fact.caption, fact.alarming ? alarm : theme::faintText(palette()), fact.value.isEmpty() ? 4 : 1);
    draw(fact.value, fact.alarming ? alarm : palette().color(QPalette::WindowText), 4);
  }
}

}  // namespace loupe
