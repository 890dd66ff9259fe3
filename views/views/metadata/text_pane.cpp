#include "views/views/metadata/text_pane.h"

#include <QAction>
#include <QBoxLayout>
#include <QFontDatabase>
#include <QToolButton>

#include "model/base/json/json_document.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/meaning/jinja/highlighting.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/setting.h"

namespace loupe {

TextPane::TextPane() {
  query_->setObjectName("query");
  makeSearchBox(query_, tr("Search the text"));
  count_->setObjectName("count");
  indents_->setChecked(true);
  indents_->setToolTip(tr("Lay it out on lines, or show it as it is stored"));
  remember(indents_, "text/indentsJson");
  editor_->setAccessibleName(tr("Value"));
  editor_->setReadOnly(true);
  editor_->setUndoRedoEnabled(false);
  editor_->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  editor_->setFrameShape(QFrame::NoFrame);
  editor_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  editor_->document()->setDocumentMargin(theme::kMargin);

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  controls->addWidget(query_, 3);
  controls->addWidget(
      buttonFor(addAction(tr("Previous"), Qt::SHIFT | Qt::Key_F3, this, [this] { step(-1); })));
  controls->addWidget(buttonFor(addAction(tr("Next"), Qt::Key_F3, this, [this] { step(1); })));
  controls->addWidget(count_, 1);
  controls->addWidget(indents_);
  column->addWidget(editor_, 1);

  connect(query_, &QLineEdit::textChanged, this, &TextPane::search);
  connect(query_, &QLineEdit::returnPressed, this, [this] { step(1); });
  connect(indents_, &QCheckBox::toggled, this, &TextPane::fill);
}

void TextPane::display(std::string_view text, bool isTemplate) {
  stored_ = text;
  indented_ = indentedJson(text).value_or("");
  isTemplate_ = isTemplate && indented_.empty();
  indents_->setVisible(isTemplate_ || !indented_.empty());
  fill();
}

void TextPane::fill() {
  editor_->clear();
  editor_->setCurrentCharFormat({});
  if (isTemplate_)
    fillWithTemplate();
  else
    editor_->setPlainText(
        qt(printableLines(indents_->isChecked() && !indented_.empty() ? indented_ : stored_)));
  search();
}

void TextPane::fillWithTemplate() {
  using Style = jinja::TemplateSpan::Style;
  std::string source = stored_;
  if (indents_->isChecked()) std::erase(source, '\r');
  QTextCursor cursor(editor_->document());
  cursor.beginEditBlock();
  for (const auto& [style, text] :
       indents_->isChecked() ? jinja::highlightedAndIndented(source) : jinja::highlighted(source)) {
    QTextCharFormat format;
    // What goes into the prompt has the colour, since that is what people look for.
    if (style == Style::Text || style == Style::Literal) format.setForeground(theme::link(palette()));
    if (style == Style::Text)
      format.setBackground(theme::blend(palette().base().color(), theme::accent(palette()), 0.1));
    if (style == Style::Keyword) format.setFontWeight(QFont::Bold);
    if (style == Style::Comment || style == Style::Layout) format.setForeground(theme::faintText(palette()));
    cursor.insertText(qt(printableLines(text)), format);
  }
  cursor.endEditBlock();
  editor_->moveCursor(QTextCursor::Start);
}

void TextPane::search() {
  const QString text = editor_->toPlainText();
  const QString query = query_->text();
  matches_.clear();
  for (qsizetype at = 0; !query.isEmpty() && (at = text.indexOf(query, at, Qt::CaseInsensitive)) >= 0;
       at += query.size())
    matches_.push_back(static_cast<int>(at));
  current_ = 0;
  step(0);
}

void TextPane::step(int matches) {
  constexpr size_t kMostHighlights = 1000;
  const auto count = static_cast<int>(matches_.size());
  if (count > 0) current_ = (current_ + matches + count) % count;
  count_->setHint(count > 0                  ? tr("%1 of %2").arg(current_ + 1).arg(count)
                  : query_->text().isEmpty() ? ""
                                             : tr("no match"));

  QList<QTextEdit::ExtraSelection> highlights;
  const auto highlight = [&](int start, double strength) {
    QTextEdit::ExtraSelection& added =
        highlights.emplace_back(QTextEdit::ExtraSelection{QTextCursor(editor_->document())});
    added.cursor.setPosition(start + static_cast<int>(query_->text().size()));
    added.cursor.setPosition(start, QTextCursor::KeepAnchor);
    added.format.setBackground(theme::blend(palette().base().color(), theme::accent(palette()), strength));
  };
  for (const int start : std::span(matches_).first(std::min(matches_.size(), kMostHighlights)))
    highlight(start, 0.2);
  if (count > 0) {
    highlight(matches_[current_], 0.55);
    QTextCursor place = highlights.back().cursor;
    place.clearSelection();
    editor_->setTextCursor(place);
  }
  editor_->setExtraSelections(highlights);
}

}  // namespace loupe
