#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QSpinBox>
#include <QWidget>
#include <deque>

#include "model/live/session/job_queue.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"
#include "views/views/timing/timing_report.h"

namespace loupe {

/// Loads some tensors of a checkpoint under chosen settings, and shows where the time went.
class TimingView : public QWidget {
  Q_OBJECT

public:
  explicit TimingView(JobQueue& jobs);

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
  QComboBox* io_ = new QComboBox;
  QComboBox* cache_ = new QComboBox;
  QSpinBox* threads_ = new QSpinBox;
  QCheckBox* convert_ = new QCheckBox(tr("To floats"));
  TimingReport* report_ = new TimingReport;
  StatePane* pane_ = new StatePane(report_);
  TextLine* readOut_ = new TextLine;

  CheckpointPtr model_;
  /// As stored.
  CheckpointPtr checkpoint_;
  TensorIds tensors_;
  std::deque<Record> history_;
  JobSlot loading_;
};

}  // namespace loupe
