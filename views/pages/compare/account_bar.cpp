#include "views/pages/compare/account_bar.h"

#include <QEvent>
#include <QHBoxLayout>
#include <QToolButton>

#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe {

namespace {

std::string outputsText(Standing standing) {
  if (standing == Standing::Unchecked) return "not checked";
  return standing == Standing::Changed ? "differ" : "agree";
}

}  // namespace

AccountBar::AccountBar() {
  const std::array toolTips{tr("See which weights differ"), tr("See what differs, and what was not checked"),
                            tr("See what each model makes of a text or a chat"),
                            tr("See in which layer the two models begin to differ when they run")};
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 2, 0, 0);
  row->setSpacing(theme::kSpacing);
  for (size_t number = 0; number < buttons_.size(); ++number) {
    QToolButton* button = buttons_[number] = new QToolButton;
    button->setAutoRaise(true);
    button->setFocusPolicy(Qt::NoFocus);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setToolTip(toolTips[number]);
    connect(button, &QToolButton::clicked, this, [this, number] { emit partChosen(kAccountParts[number]); });
    row->addWidget(button);
  }
  row->addStretch();
  // Long counts must not widen the window.
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  paintIcons();
  setFixedHeight(buttons_.front()->sizeHint().height() + row->contentsMargins().top());
  display(nullptr, Tone::Neutral);
}

void AccountBar::addRunButton(QToolButton* button) {
  qobject_cast<QHBoxLayout*>(layout())->insertWidget(static_cast<int>(buttons_.size()), button);
}

void AccountBar::addButtonAtEnd(QToolButton* button) {
  layout()->addWidget(button);
}

void AccountBar::display(const Verdict* verdict, Tone toneOfVerdict) {
  const Account* account = verdict ? &verdict->account : nullptr;
  const bool isDecided = toneOfVerdict == Tone::Related || toneOfVerdict == Tone::Faulty;
  toneOfChanges_ = isDecided ? toneOfVerdict : Tone::Doubtful;
  for (size_t number = 0; number < buttons_.size(); ++number) {
    const AccountTally tally = account ? account->tallies[number] : AccountTally();
    const AccountPart part = kAccountParts[number];
    const std::string state = part == AccountPart::Outputs ? outputsText(tally.standing()) : tally.text();
    buttons_[number]->setText(qt(fmt::format("{}: {}", titleOf(part), state)));
    buttons_[number]->setVisible(!tally.isEmpty());
    standings_[number] = tally.standing();
  }
  if (account) paintIcons();
}

void AccountBar::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) paintIcons();
  QWidget::changeEvent(event);
}

void AccountBar::paintIcons() {
  for (size_t number = 0; number < buttons_.size(); ++number) {
    Tone tone = Tone::Sound;
    if (standings_[number] == Standing::Changed) tone = toneOfChanges_;
    if (standings_[number] == Standing::Unchecked) tone = Tone::Neutral;
    buttons_[number]->setIcon(iconOf(tone, palette()));
  }
}

}  // namespace loupe
