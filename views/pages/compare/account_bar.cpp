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
  const std::array toolTips{
      tr("See how each layer differs"), tr("See what differs, and what was not checked"),
      tr("See what each model makes of a text or a chat"), tr("See where the answers of the two part")};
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
  display(nullptr);
}

void AccountBar::addRunButton(QToolButton* button) {
  qobject_cast<QHBoxLayout*>(layout())->insertWidget(static_cast<int>(buttons_.size()), button);
}

void AccountBar::display(const Verdict* verdict) {
  const Account* account = verdict ? &verdict->account : nullptr;
  isOfRelatives_ = verdict != nullptr && verdict->ground == Verdict::Ground::Relation;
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
    QIcon icon = theme::soundIcon(palette());
    if (standings_[number] == Standing::Changed)
      icon = isOfRelatives_ ? theme::changeIcon(palette()) : theme::severityIcon(Severity::Error, palette());
    if (standings_[number] == Standing::Unchecked) icon = theme::severityIcon(Severity::Note, palette());
    buttons_[number]->setIcon(icon);
  }
}

}  // namespace loupe
