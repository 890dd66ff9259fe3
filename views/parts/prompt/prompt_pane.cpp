#include "views/parts/prompt/prompt_pane.h"

#include <fmt/ranges.h>
#include <QFontDatabase>

#include "model/live/items/qt_text.h"
#include "views/parts/export/offers.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

PromptPane::PromptPane(QString side) : side_(std::move(side)) {
  count_->setObjectName("tokenCount" + side_);
  strip_->setObjectName("tokens" + side_);
  text_->setAccessibleName(tr("Text of the prompt"));
  text_->setReadOnly(true);
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  text_->setFrameShape(QFrame::NoFrame);
  text_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  text_->document()->setDocumentMargin(theme::kMargin);
  stack_->addWidget(strip_);
  stack_->addWidget(text_);
  QVBoxLayout* column = flushColumn(this);
  addControlRow(column)->addWidget(count_);
  column->addWidget(pane_, 1);

  new CopyOffer(this, [this] {
    return Copies{{tr("Prompt"), qt(shown_.prompt.text)},
                  {tr("Ids"), qt(fmt::format("{}", shown_.prompt.ids))}};
  });
  connect(strip_, &TokenStrip::pointedAt, this, &PromptPane::describe);
  connect(strip_, &TokenStrip::activated, this,
          [this](int piece) { emit tokenActivated(strip_->pieces()[piece].id); });
}

void PromptPane::display(ShownPrompt shown) {
  constexpr size_t kMostShownBytes = 200'000;
  shown_ = std::move(shown);
  if (!shown_.refusal.isEmpty()) return showMessage({tr("There is no prompt"), shown_.refusal});
  if (const auto& error = shown_.prompt.templateError) {
    const QString title = error->stopsJinjaToo() ? tr("The template stops at line %1")
                                                 : tr("The template was not run past line %1");
    return showMessage({title.arg(error->line), asSentence(qt(printable(error->what(), 1000)))});
  }
  const auto& difference = shown_.difference;
  strip_->setPieces(shown_.pieces,
                    difference ? std::optional<int>(*difference - shown_.firstShown) : std::nullopt);
  const std::string& text = shown_.prompt.text;
  text_->setPlainText(qt(printableLines(text.substr(0, kMostShownBytes))) +
                      (text.size() > kMostShownBytes ? "…" : ""));
  setShowsText(showsText_);
  showCount();
  pane_->showContent();
}

void PromptPane::showMessage(const StatePane::Message& message) {
  count_->setText(side_);
  pane_->showMessage(message);
}

void PromptPane::setShowsText(bool showsText) {
  showsText_ = showsText;
  stack_->setCurrentWidget(showsText || !shown_.hasIds() ? static_cast<QWidget*>(text_) : strip_);
}

void PromptPane::showCount() {
  const Prompt& prompt = shown_.prompt;
  if (!shown_.hasIds())
    return count_->setFacts({{side_, tr("Not tokenised: %1").arg(qt(prompt.obstacle)), true}});
  QList<TextLine::Fact> facts{{side_, qt(plural(std::ssize(prompt.ids), "token"))},
                              {tr("by the rules of %1").arg(qt(prompt.library))}};
  if (shown_.pieces.size() < prompt.ids.size())
    facts.append({tr("%1 are shown, from position %2")
                      .arg(qt(groupDigits(std::ssize(shown_.pieces))), qt(groupDigits(shown_.firstShown)))});
  count_->setFacts(facts);
}

void PromptPane::describe(int piece) {
  const ShownPrompt::Piece& token = strip_->pieces()[piece];
  emit described({{side_.isEmpty() ? tr("Position") : tr("In %1, position").arg(side_),
                   qt(groupDigits(shown_.firstShown + piece))},
                  {tr("id"), QString::number(token.id)},
                  {tr("stored as"), token.stored},
                  {tr("type"), qt(nameOf(token.type))}});
}

}  // namespace loupe
