#pragma once

#include <QWidget>

#include "model/analysis/load_profile.h"
#include "model/session/job_queue.h"

class QCheckBox;
class QComboBox;

namespace loupe {

class StatePane;
class TextLine;
class TimingReport;

/// Loads some tensors of a checkpoint, and shows where the time went.
class TimingView : public QWidget {
  Q_OBJECT

public:
  explicit TimingView(JobQueue& jobs, QWidget* parent = nullptr);

  void display(std::shared_ptr<const Checkpoint> checkpoint, std::vector<int> tensors);
  void suspend();

signals:
  void tensorActivated(int tensor);

private:
  void offerOrMeasure();
  void measure();
  void describeLoad();

  QComboBox* io_;
  QCheckBox* cold_;
  QCheckBox* convert_;
  TimingReport* report_;
  StatePane* pane_;
  TextLine* readOut_;
  std::shared_ptr<const Checkpoint> checkpoint_;
  std::vector<int> tensors_;
  JobSlot loading_;
};

}  // namespace loupe
