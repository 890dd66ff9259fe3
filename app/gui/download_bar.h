#pragma once

#include <QPushButton>

#include "views/parts/widgets/text_line.h"

namespace loupe {

class JobQueue;

/// Asks before a large download. It shows only while a job waits for the answer, and takes no focus, so the
/// user can as well move on.
class DownloadBar : public QWidget {
  Q_OBJECT

public:
  explicit DownloadBar(JobQueue& jobs);

private:
  void refresh();

  JobQueue& jobs_;
  TextLine* question_ = new TextLine;
  QPushButton* download_ = new QPushButton;
};

}  // namespace loupe
