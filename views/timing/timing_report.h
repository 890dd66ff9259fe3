#pragma once

#include <QWidget>

#include "model/analysis/load_profile.h"
#include "views/timing/timing_chart.h"

class QScrollBar;

namespace loupe {

class PhaseLegend;

/// A measured load: the phases in all, and a bar for each tensor, the slowest first.
class TimingReport : public QWidget {
  Q_OBJECT

public:
  explicit TimingReport(QWidget* parent = nullptr);

  void setProfile(std::shared_ptr<const Checkpoint> checkpoint, LoadProfile profile);
  const LoadProfile& profile() const { return profile_; }

signals:
  /// Null when the pointer is over none.
  void barHovered(const TimingChart::Bar* bar);
  void tensorActivated(int tensor);

protected:
  void wheelEvent(QWheelEvent* event) override;

private:
  TimingChart::Bar barOf(const TensorLoad& load) const;
  void showTensorBars();

  TimingChart* totals_;
  PhaseLegend* legend_;
  QWidget* tensorPart_;
  TimingChart* tensors_;
  QScrollBar* scroll_;
  std::shared_ptr<const Checkpoint> checkpoint_;
  LoadProfile profile_;
};

}  // namespace loupe
