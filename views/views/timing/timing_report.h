#pragma once

#include <QWidget>

#include "model/answers/profile/load_profile.h"
#include "model/base/tensor/phases.h"
#include "views/views/timing/timeline.h"
#include "views/views/timing/timing_chart.h"

class QLabel;
class QVBoxLayout;

namespace loupe {

/// Each phase's colour, time, share and meaning.
class PhaseLegend : public QWidget {
  Q_OBJECT

public:
  using QWidget::QWidget;

  void setTimes(const PhaseTimes& times);

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  int rowHeight() const { return fontMetrics().height() + 3; }

  PhaseTimes times_;
};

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
  TimingReport();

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
  TimingChart* runBars_ = new TimingChart;
  PhaseLegend* legend_ = new PhaseLegend;
  Timeline* timeline_ = new Timeline;
  TimingChart* dtypeBars_ = new TimingChart;
  TimingChart* tensorBars_ = new TimingChart;

  CheckpointPtr checkpoint_;
  std::vector<LoadRun> runs_;  ///< the newest first
  size_t tensorsAskedFor_ = 0;
  std::vector<TensorLoad> slowest_;
};

}  // namespace loupe
