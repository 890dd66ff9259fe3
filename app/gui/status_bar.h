#pragma once

#include <QLabel>
#include <QProgressBar>
#include <QStatusBar>
#include <QTimer>
#include <QToolButton>

#include "views/parts/widgets/text_line.h"

namespace loupe {

class JobQueue;
struct Document;

/// The selected file's findings and opening time, the progress of running work, and what has been fetched.
class StatusBar : public QStatusBar {
  Q_OBJECT

public:
  /// `scan` gets a button while it is enabled.
  StatusBar(JobQueue& jobs, QAction* scan);

  /// Null if no open file is selected.
  void showDocument(const Document* document);
  void showNotice(const QString& text, bool isAlarming);

signals:
  void findingsWanted();

private:
  void showActivity();

  JobQueue& jobs_;
  QToolButton* findings_ = new QToolButton;
  QLabel* activity_ = new QLabel;
  TextLine* notice_ = new TextLine;
  QProgressBar* progress_ = new QProgressBar;
  QToolButton* cancel_ = new QToolButton;
  QLabel* fetched_ = new QLabel;
  QLabel* openTime_ = new QLabel;
  QTimer refresh_;
  QTimer noticeTimer_;
};

}  // namespace loupe
