#pragma once

#include <QWidget>

#include "model/profile/load_profile.h"
#include "views/timing/timing_chart.h"

class QLabel;
class QVBoxLayout;

namespace loupe {

class PhaseLegend;
class Timeline;

struct LoadRun {
  int number = 0;
  std::shared_ptr<const LoadProfile> profile;
  /// Other long work of this program ran beside it.
  bool wasDisturbed = false;
};

/// One measured load in detail, among the other runs of the same tensors.
class TimingReport : public QWidget {
  Q_OBJECT

public:
  explicit TimingReport(QWidget* parent = nullptr);

  /// The runs are in order, and the last is the one in detail until another is clicked.
  void setRuns(CheckpointPtr checkpoint, std::vector<LoadRun> runs, size_t tensorsAskedFor);
  void clear();

signals:
  /// Nothing when the pointer is over none.
  void barHovered(const std::optional<loupe::TimingChart::Bar>& bar);
  void tensorActivated(TensorId tensor);

private:
  /// Adds a chart under a heading. Hiding the chart's parent hides both.
  static void addSection(QVBoxLayout* sheet, const char* title, const char* remark, QWidget* chart);
  void showRun(int position);
  void describe(const LoadRun& run);
  TimingChart::Bar barOf(const TensorLoad& load) const;

  QLabel* verdict_;
  TimingChart* runBars_;
  PhaseLegend* legend_;
  Timeline* timeline_;
  TimingChart* dtypeBars_;
  TimingChart* tensorBars_;

  CheckpointPtr checkpoint_;
  std::vector<LoadRun> runs_;  ///< the newest first
  size_t tensorsAskedFor_ = 0;
  std::vector<TensorLoad> slowest_;
};

}  // namespace loupe
