#include "views/parts/widgets/text_line.h"

#include <QPainter>
#include <QRegularExpression>

#include "model/live/items/qt_text.h"
#include "views/parts/export/offers.h"
#include "views/parts/theme/theme.h"

namespace loupe {

QString elidedBeforeNumber(const QString& text, const QFontMetrics& metrics, int width) {
  static const QRegularExpression kCutNumber(R"((^|(?<=\s))[-+]?[\d.,]*(e[-+]?\d*)?…$)");
  QString shown = metrics.elidedText(text, Qt::ElideRight, width);
  return shown == text ? shown : shown.replace(kCutNumber, "…");
}

TextLine::TextLine() {
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  new CopyOffer(this, [this] {
    if (facts_.isEmpty()) return Copies();
    return Copies{{tr("This Line"), text()}};
  });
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
  const int space = metrics.horizontalAdvance(' ');
  int spare = width();
  for (const Fact& fact : facts_)
    spare -= metrics.horizontalAdvance((fact.caption + ' ' + fact.value).trimmed());
  // The facts close up before any is cut.
  const int gap =
      std::clamp<int>(spare / std::max<int>(static_cast<int>(facts_.size()), 1), 2 * space, 4 * space);
  QRect rest = rect();
  const auto draw = [&](const QString& text, const QColor& colour, int roomAfter) {
    if (text.isEmpty()) return;
    painter.setPen(colour);
    painter.drawText(rest, Qt::AlignVCenter | Qt::TextSingleLine,
                     elidedBeforeNumber(text, metrics, rest.width()));
    rest.setLeft(rest.left() + metrics.horizontalAdvance(text) + roomAfter);
  };
  for (const Fact& fact : facts_) {
    const QColor alarm = theme::severityColour(Severity::Error, palette());
    draw(fact.caption, fact.alarming ? alarm : theme::faintText(palette()),
         fact.value.isEmpty() ? gap : space);
    draw(fact.value, fact.alarming ? alarm : palette().color(QPalette::WindowText), gap);
  }
}

}  // namespace loupe
