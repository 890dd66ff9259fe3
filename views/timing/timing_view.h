#pragma once

#include <QWidget>
#include <deque>

#include "model/session/job_queue.h"
#include "views/timing/timing_report.h"

class QCheckBox;
class QComboBox;
class QSpinBox;

namespace loupe {

class StatePane;
class TextLine;

/// Loads some tensors of a checkpoint under chosen settings, and shows where the time went.
class TimingView : public QWidget {
  Q_OBJECT

public:
  explicit TimingView(JobQueue& jobs, QWidget* parent = nullptr);

  /// Shows the earlier runs of these tensors, or measures a first one.
  void display(CheckpointPtr checkpoint, const TensorIds& tensors);
  void suspend();

signals:
  void tensorActivated(TensorId tensor);

private:
  struct Record {
    std::weak_ptr<const Checkpoint> checkpoint;
    TensorIds tensors;
    LoadRun run;
  };

  std::vector<LoadRun> earlierRuns() const;
  bool isQuickToMeasure() const;
  void measure();
  void record(LoadProfile profile, bool wasDisturbed);
  void showRuns();
  void readOut(const std::optional<TimingChart::Bar>& bar);

  JobQueue& jobs_;
  QComboBox* io_;
  QComboBox* cache_;
  QSpinBox* threads_;
  QCheckBox* convert_;
  TimingReport* report_;
  StatePane* pane_;
  TextLine* readOut_;

  CheckpointPtr model_;
  /// As stored.
  CheckpointPtr checkpoint_;
  TensorIds tensors_;
  std::deque<Record> history_;
  JobSlot loading_;
};

}  // namespace loupe
