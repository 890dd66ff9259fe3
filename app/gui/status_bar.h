#pragma once

#include <QStatusBar>
#include <QTimer>

class QLabel;
class QProgressBar;
class QToolButton;

namespace loupe {

class JobQueue;
class LiveHealth;
class TextLine;

/// The selected file's findings and opening time, and the progress of running work.
class StatusBar : public QStatusBar {
  Q_OBJECT

public:
  /// `scan` gets a button while it is enabled.
  StatusBar(JobQueue& jobs, QAction* scan, QWidget* parent = nullptr);

  /// Null if no open file is selected.
  void showHealth(const LiveHealth* health);
  void showNotice(const QString& text, bool isAlarming);

signals:
  void findingsWanted();

private:
  void showActivity();

  JobQueue& jobs_;
  QToolButton* findings_;
  QLabel* activity_;
  TextLine* notice_;
  QProgressBar* progress_;
  QToolButton* cancel_;
  QLabel* openTime_;
  QTimer refresh_;
  QTimer noticeTimer_;
};

}  // namespace loupe
