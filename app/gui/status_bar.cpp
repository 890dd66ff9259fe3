#include "app/gui/status_bar.h"

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/live/session/session.h"
#include "model/reading/remote/transfer.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

StatusBar::StatusBar(JobQueue& jobs, QAction* scan) : jobs_(jobs) {
  setSizeGripEnabled(false);
  setFixedHeight(fontMetrics().height() + 16);
  findings_->setObjectName("findingsSummary");
  findings_->setAutoRaise(true);
  findings_->setToolTip(tr("Show what the checks found"));
  findings_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  progress_->setFixedSize(160, fontMetrics().height() + 2);
  cancel_->setObjectName("cancel");
  cancel_->setText(tr("Cancel"));
  cancel_->setToolTip(tr("Cancel the running work (Ctrl+.)"));
  progress_->setAccessibleName(tr("Progress"));
  openTime_->setContentsMargins(theme::kMargin, 0, theme::kMargin, 0);
  openTime_->setObjectName("openTime");
  fetched_->setObjectName("fetched");
  fetched_->setToolTip(tr("How much this window has downloaded"));
  fetched_->setContentsMargins(theme::kMargin, 0, 0, 0);
  addWidget(findings_);
  QToolButton* scanButton = buttonFor(scan);
  scanButton->setObjectName("scan");
  addWidget(scanButton);
  // Qt's own message would be drawn under any button that appears meanwhile.
  addWidget(notice_, 1);
  notice_->setObjectName("notice");
  noticeTimer_.setSingleShot(true);
  connect(&noticeTimer_, &QTimer::timeout, notice_, [this] { notice_->setFacts({}); });
  connect(scan, &QAction::enabledChanged, scanButton, &QWidget::setVisible);
  for (QWidget* widget : std::initializer_list<QWidget*>{activity_, progress_, cancel_, fetched_, openTime_})
    addPermanentWidget(widget);

  refresh_.setInterval(50);
  connect(&refresh_, &QTimer::timeout, this, &StatusBar::showActivity);
  connect(&jobs, &JobQueue::activityChanged, this, [this] {
    // Moving the bar paints the whole window at once, so it waits for the timer while work goes on.
    if (!refresh_.isActive() || !jobs_.activity()) showActivity();
  });
  connect(cancel_, &QToolButton::clicked, &jobs, &JobQueue::cancelAll);
  connect(findings_, &QToolButton::clicked, this, &StatusBar::findingsWanted);
  showActivity();
}

void StatusBar::showDocument(const Document* document) {
  const LiveHealth* health = document ? document->health.get() : nullptr;
  findings_->setVisible(health != nullptr);
  openTime_->setText(health ? tr("Opened in %1").arg(qt(humanMilliseconds(document->openingMilliseconds)))
                            : "");
  if (!health) return;
  const std::optional<Severity> worst = health->counts().worst();
  findings_->setIcon(worst ? theme::severityIcon(*worst, palette()) : QIcon());
  const bool isComplete = health->examination() && !health->canScan() && !health->isScanning();
  findings_->setText(worst                     ? qt(health->counts().text())
                     : isComplete              ? tr("No findings")
                     : health->hasStatistics() ? tr("No findings so far")
                                               : tr("No findings in the headers"));
}

void StatusBar::showNotice(const QString& text, bool isAlarming) {
  show();
  notice_->setFacts({{{}, text, isAlarming}});
  noticeTimer_.start(10'000);
}

void StatusBar::showActivity() {
  // Quicker work would only flash.
  constexpr double kShownAfterMilliseconds = 150;
  fetched_->setVisible(bytesFetched() > 0);
  fetched_->setText(tr("Fetched %1").arg(qt(humanBytes(bytesFetched()))));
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
