#pragma once

#include <QStatusBar>
#include <QTimer>

class QLabel;
class QProgressBar;
class QToolButton;

namespace loupe {

class JobQueue;
struct Checkpoint;

/// The selected file's findings and opening time, and the progress of running work.
class StatusBar : public QStatusBar {
  Q_OBJECT

public:
  explicit StatusBar(JobQueue& jobs, QWidget* parent = nullptr);

  void setCheckpoint(const Checkpoint* checkpoint);

signals:
  void findingsWanted();

private:
  void showActivity();

  JobQueue& jobs_;
  QToolButton* findings_;
  QLabel* activity_;
  QProgressBar* progress_;
  QToolButton* cancel_;
  QLabel* openTime_;
  QTimer refresh_;
};

}  // namespace loupe
