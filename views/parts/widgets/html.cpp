#include "views/parts/widgets/html.h"

#include <QLabel>

#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe {

Html::Html(std::string_view printableText) : markup_(qt(printableText).toHtmlEscaped()) {}

Html Html::fromMarkup(QString markup) {
  Html html;
  html.markup_ = std::move(markup);
  return html;
}

Html Html::image(const QString& resource, int size) {
  return fromMarkup(
      QString("<img src='%1' width='%2' height='%2' style='vertical-align:middle'>").arg(resource).arg(size));
}

Html Html::table(const Row& headings, size_t textColumns, const std::vector<Row>& rows,
                 const QPalette& palette) {
  QString markup = "<table cellspacing='0'>";
  const auto add = [&](const Row& row, bool isFaint) {
    markup += "<tr>";
    for (size_t column = 0; const Html& cell : row) {
      markup += QString("<td align='%1' style='padding:2px 18px 2px 0; white-space:%2'>%3</td>")
                    .arg(column < textColumns ? "left" : "right",
                         column + 1 == textColumns && textColumns == row.size() ? "pre-wrap" : "pre",
                         (isFaint ? cell.coloured(theme::faintText(palette)) : cell).markup_);
      ++column;
    }
    markup += "</tr>";
  };
  if (!headings.empty()) add(headings, true);
  for (const Row& row : rows) add(row, false);
  return fromMarkup(markup + "</table>");
}

Html Html::bold() const {
  return fromMarkup("<b>" + markup_ + "</b>");
}

Html Html::coloured(const QColor& colour) const {
  return fromMarkup(QString("<span style='color:%1'>%2</span>").arg(colour.name(), markup_));
}

Html Html::linkTo(const QString& target) const {
  return fromMarkup(QString("<a href='%1' style='text-decoration:none'>%2</a>").arg(target, markup_));
}

Html Html::paragraph(int spaceAbove, int indent) const {
  return fromMarkup(QString("<p style='margin:%1px 0 0 %2px; white-space:pre-wrap'>%3</p>")
                        .arg(QString::number(spaceAbove), QString::number(indent), markup_));
}

Html& Html::operator+=(const Html& other) {
  markup_ += other.markup_;
  return *this;
}

QLabel* richLabel() {
  auto* label = new QLabel;
  label->setTextFormat(Qt::RichText);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

}  // namespace loupe
