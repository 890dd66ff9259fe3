#include "views/views/edit/preview_dialog.h"

#include <QPushButton>
#include <utility>
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/writing/edit/edited_model.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

PreviewDialog::PreviewDialog(QWidget* parent, JobQueue& jobs, const QString& title, const QString& acceptText)
    : QDialog(parent), previewing_(jobs) {
  setWindowTitle(title);
  setAttribute(Qt::WA_DeleteOnClose);
  outcome_->setObjectName("outcome");
  outcome_->setReadOnly(true);
  outcome_->setTabChangesFocus(true);
  outcome_->setAccessibleName(tr("What this will do"));
  buttons_->button(QDialogButtonBox::Ok)->setText(acceptText);
  column_->setContentsMargins(QMargins() + theme::kMargin);
  column_->setSpacing(theme::kSpacing);
  column_->addLayout(form_);
  column_->addWidget(outcome_, 1);
  column_->addWidget(buttons_);
  resize(100 * fontMetrics().averageCharWidth(), 18 * fontMetrics().height());
  connect(buttons_, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons_, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

void PreviewDialog::addRow(const QString& caption, QWidget* control, const QString& toolTip) {
  explain(control, caption, toolTip);
  form_->addRow(caption, control);
  if (form_->rowCount() == 1) control->setFocus();
}

void PreviewDialog::addMainControl(QWidget* control) {
  column_->insertWidget(1, control, 1);
  column_->setStretchFactor(outcome_, 0);
  outcome_->setFixedHeight(4 * fontMetrics().height());
  resize(width(), 30 * fontMetrics().height());
}

void PreviewDialog::preview(Preview preview) {
  buttons_->button(QDialogButtonBox::Ok)->setEnabled(true);
  previewing_.start(
      [preview = std::move(preview)](const Work& work) {
        try {
          return qt(joined(preview(work), "\n"));
        } catch (const EditRefused& refusal) {
          throw Error(refusal.cause);
        }
      },
      [this](const QString& text) { showOutcome(text, palette().color(QPalette::Text), true); },
      [this](const JobFailure& failure) {
        showOutcome(asSentence(failure.message), theme::severityColour(Severity::Error, palette()), false);
      });
}

void PreviewDialog::showHint(const QString& hint) {
  previewing_.abandon();
  showOutcome(hint, theme::faintText(palette()), false);
}

void PreviewDialog::showOutcome(const QString& text, const QColor& colour, bool isAcceptable) {
  QPalette coloured;
  coloured.setColor(QPalette::Text, colour);
  coloured.setColor(QPalette::Base, palette().color(QPalette::Window));
  outcome_->setPalette(coloured);
  outcome_->setPlainText(text);
  buttons_->button(QDialogButtonBox::Ok)->setEnabled(isAcceptable);
  if (std::exchange(isAccepting_, false) && isAcceptable && isVisible()) QDialog::accept();
}

void PreviewDialog::accept() {
  isAccepting_ = previewing_.isBusy();
  if (!isAccepting_ && buttons_->button(QDialogButtonBox::Ok)->isEnabled()) QDialog::accept();
}

}  // namespace loupe
