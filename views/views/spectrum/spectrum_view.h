#pragma once

#include <QCheckBox>
#include <QSpinBox>
#include <QTimer>

#include "views/parts/pages/view.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

class SpectrumChart;

/// A plane's leading singular values, and what they say of its rank.
class SpectrumView : public TensorView {
  Q_OBJECT

public:
  explicit SpectrumView(JobQueue& jobs);

  void display(const TensorState& state) override;
  void suspend() override;

private:
  void compute();
  /// Stops the job, and clears what it has shown.
  void forget();
  void showLatestEstimate();
  std::vector<double> leadingValues() const;
  void draw();
  void describeValue(int position);

  QSpinBox* count_ = new QSpinBox;
  QCheckBox* logarithmic_ = new QCheckBox(tr("Log scale"));
  TextLine* ranks_ = new TextLine;
  TextLine* cliff_ = new TextLine;
  SpectrumChart* chart_;
  StatePane* pane_;
  TextLine* readOut_ = new TextLine;
  TensorState state_;
  /// Null until there is a first estimate.
  std::shared_ptr<const Spectrum> spectrum_;
  /// Set while the job runs, and so while `spectrum_` is only an estimate.
  std::shared_ptr<Inbox<Spectrum>> estimates_;
  QTimer collecting_;
  JobSlot computing_;
};

}  // namespace loupe
