#include "views/views/edit/changes_bar.h"

#include <QAction>
#include <utility>
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/session.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

ChangesBar::ChangesBar(const QList<QAction*>& actions, const QList<QAction*>& optional) {
  setAutoFillBackground(true);
  summary_->setObjectName("changes");
  lists_->setText(tr("List"));
  lists_->setToolTip(tr("List every change"));
  lists_->setCheckable(true);
  lists_->setAutoRaise(true);
  list_->setObjectName("changeList");
  list_->setAccessibleName(tr("Changes"));
  list_->setReadOnly(true);
  list_->setTabChangesFocus(true);
  list_->setFrameShape(QFrame::NoFrame);
  list_->document()->setDocumentMargin(theme::kMargin);
  list_->setFixedHeight(8 * fontMetrics().height());
  list_->hide();

  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* row = addControlRow(column);
  row->addWidget(summary_, 1);
  row->addWidget(lists_);
  for (QAction* action : actions) {
    QToolButton* button = buttonFor(action);
    row->addWidget(button);
    if (action == actions.back()) button->setAutoRaise(false);
    if (!optional.contains(action)) continue;
    button->setVisible(action->isEnabled());
    connect(action, &QAction::enabledChanged, button, &QWidget::setVisible);
  }
  column->addWidget(list_);
  connect(lists_, &QToolButton::toggled, list_, &QWidget::setVisible);
}

void ChangesBar::display(const Document* document, const QString& title) {
  constexpr size_t kMostLinesOfEdit = 200;
  const bool isShown = document != nullptr && document->edited && !document->chosen.history.isEmpty();
  setVisible(isShown);
  if (!isShown) return;
  const QPalette plain = parentWidget()->palette();
  QPalette tinted;
  tinted.setColor(QPalette::Window, theme::blend(plain.color(QPalette::Base), theme::accent(plain), 0.18));
  setPalette(tinted);

  const std::vector<Effect>& effects = document->edited->effects;
  const int64_t count = std::ssize(document->edited->edits);
  QList<TextLine::Fact> facts{{{}, tr("No changes to %1").arg(title)}};
  if (count > 0 && !document->hasUnsavedEdits() && document->copy)
    facts = {{{}, tr("Saved as %1").arg(qt(printable(Path(document->copy->path).filename().string())))},
             {tr("%1 itself is as it was").arg(title)}};
  else if (count > 0)
    facts = {{{}, tr("%1 to %2").arg(qt(plural(count, "unsaved change")), title)},
             {effects.empty() ? "" : qt(effects.back().text())}};
  summary_->setFacts(facts);
  if (std::exchange(revision_, document->revision) != document->revision)
    list_->setPlainText(qt(joined(abridged(effects, kMostLinesOfEdit), "\n")));
}

}  // namespace loupe
