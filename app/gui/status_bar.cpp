#include "app/gui/status_bar.h"

#include <QLabel>
#include <QProgressBar>
#include <QToolButton>

#include "model/items/qt_text.h"
#include "model/session/job_queue.h"
#include "model/tensor/checkpoint.h"
#include "model/tensor/text.h"
#include "views/common/theme.h"

namespace loupe {
namespace {

/// Quicker work would only flash.
constexpr double kShownAfterMilliseconds = 150;

}  // namespace

StatusBar::StatusBar(JobQueue& jobs, QWidget* parent)
    : QStatusBar(parent),
      jobs_(jobs),
      findings_(new QToolButton),
      activity_(new QLabel),
      progress_(new QProgressBar),
      cancel_(new QToolButton),
      openTime_(new QLabel) {
  setSizeGripEnabled(false);
  setFixedHeight(fontMetrics().height() + 16);
  findings_->setObjectName("findingsSummary");
  findings_->setAutoRaise(true);
  findings_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  progress_->setFixedSize(160, fontMetrics().height() + 2);
  cancel_->setObjectName("cancel");
  cancel_->setText(tr("Cancel"));
  openTime_->setContentsMargins(theme::kMargin, 0, theme::kMargin, 0);
  addWidget(findings_);
  for (QWidget* widget : std::initializer_list<QWidget*>{activity_, progress_, cancel_, openTime_})
    addPermanentWidget(widget);

  refresh_.setInterval(50);
  connect(&refresh_, &QTimer::timeout, this, &StatusBar::showActivity);
  connect(&jobs, &JobQueue::activityChanged, this, &StatusBar::showActivity);
  connect(cancel_, &QToolButton::clicked, &jobs, &JobQueue::cancelAll);
  connect(findings_, &QToolButton::clicked, this, &StatusBar::findingsWanted);
  showActivity();
}

void StatusBar::setCheckpoint(const Checkpoint* checkpoint) {
  findings_->setVisible(checkpoint != nullptr);
  openTime_->setText(checkpoint ? tr("Opened in %1").arg(qt(humanMilliseconds(checkpoint->openTimes.total())))
                                : "");
  if (!checkpoint) return;
  QStringList counts;
  findings_->setIcon({});
  for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
    const int64_t count = countOf(checkpoint->findings, severity);
    if (count == 0) continue;
    if (counts.isEmpty()) findings_->setIcon(theme::severityIcon(severity, palette()));
    counts << qt(plural(count, severityName(severity)));
  }
  findings_->setText(counts.isEmpty() ? tr("No findings in the headers") : counts.join(", "));
}

void StatusBar::showActivity() {
  const auto activity = jobs_.activity();
  if (!activity) refresh_.stop();
  if (activity && !refresh_.isActive()) refresh_.start();
  const bool shown = activity && activity->milliseconds >= kShownAfterMilliseconds;
  for (QWidget* widget : std::initializer_list<QWidget*>{activity_, progress_, cancel_})
    widget->setVisible(shown);
  if (!activity) return;
  activity_->setText(activity->label);
  progress_->setValue(static_cast<int>(100 * activity->progress));
}

}  // namespace loupe
