#include "app/gui/download_bar.h"

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/job_queue.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

DownloadBar::DownloadBar(JobQueue& jobs) : jobs_(jobs) {
  setAutoFillBackground(true);
  question_->setObjectName("downloadQuestion");
  download_->setObjectName("download");
  download_->setToolTip(tr("Fetch it, and go on (Ctrl+Enter)"));
  auto* decline = new QPushButton(tr("Not Now"));
  decline->setToolTip(tr("Stop this work, and fetch nothing for it"));
  QHBoxLayout* row = addControlRow(flushColumn(this));
  row->addWidget(question_, 1);
  row->addWidget(decline);
  row->addWidget(download_);
  addAction(tr("Download"), download_, &QPushButton::click)
      ->setShortcuts({Qt::CTRL | Qt::Key_Enter, Qt::CTRL | Qt::Key_Return});
  connect(download_, &QPushButton::clicked, this, [this] { jobs_.answer(true); });
  connect(decline, &QPushButton::clicked, this, [this] { jobs_.answer(false); });
  connect(&jobs, &JobQueue::activityChanged, this, &DownloadBar::refresh);
  hide();
}

void DownloadBar::refresh() {
  const std::optional<JobQueue::Question> question = jobs_.question();
  setVisible(question.has_value());
  if (!question) return;
  const QPalette plain = parentWidget()->palette();
  QPalette tinted;
  tinted.setColor(QPalette::Window, theme::blend(plain.color(QPalette::Base), theme::accent(plain), 0.3));
  setPalette(tinted);
  const QString amount = qt(humanBytes(question->need.bytes));
  const QString work = question->label.isEmpty() ? tr("This view") : question->label;
  question_->setText(question->need.isKnown ? tr("%1 needs a download of %2.").arg(work, amount)
                                            : tr("%1 has fetched %2, and needs more.").arg(work, amount));
  download_->setText(question->need.isKnown ? tr("Download %1").arg(amount) : tr("Download the Rest"));
}

}  // namespace loupe
