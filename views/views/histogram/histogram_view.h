#pragma once

#include <QCheckBox>
#include <QPushButton>
#include <QSpinBox>

#include "model/live/session/job_queue.h"
#include "views/parts/pages/view.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"
#include "views/views/histogram/histogram_chart.h"

namespace loupe {

class ExportOffer;

class HistogramView : public TensorView {
  Q_OBJECT

public:
  explicit HistogramView(JobQueue& jobs);

  void display(const TensorState& state) override;
  void suspend() override;
  /// For one of several on a page.
  void setCaption(const QString& caption, const QString& subject);
  QList<QWidget*> captionAndChart() const;
  /// A few far values would squeeze the rest into a spike. They are then left out until the user asks.
  void startWithoutOutliers() { startsWithoutOutliers_ = true; }

signals:
  void colourRangeChosen(Interval range);

private:
  struct Counts {
    std::shared_ptr<const Histogram> histogram;
    std::shared_ptr<const Histogram> ofPartner;
    int64_t finite = 0;
    /// The outliers of both sides that lie beyond the bins.
    int64_t leftOut = 0;
  };

  static Counts count(const TensorState& state, int bins, std::optional<Interval> range, bool dropsOutliers,
                      const Work& work);
  void draw();
  void zoomTo(std::optional<Interval> range);
  void requestHistogram();
  void requestPercentiles();
  void describeBin(int bin);

  TextLine* caption_ = new TextLine;
  QSpinBox* bins_ = new QSpinBox;
  QCheckBox* logarithmic_ = new QCheckBox(tr("Log scale"));
  QPushButton* reset_ = new QPushButton(tr("Whole Range"));
  QPushButton* useAsColours_ = new QPushButton(tr("Use as Colour Range"));
  HistogramChart* chart_ = new HistogramChart;
  StatePane* pane_ = new StatePane(chart_);
  TextLine* readOut_ = new TextLine;
  TextLine* percentiles_ = new TextLine;
  ExportOffer* tableOffer_ = nullptr;

  TensorState state_;
  std::optional<Interval> zoom_;
  /// The subject that the zoom belongs to.
  std::string zoomedKey_;
  bool startsWithoutOutliers_ = false;
  bool dropsOutliers_ = false;
  Counts counts_;
  JobSlot counting_;
  JobSlot ranking_;
};

}  // namespace loupe
