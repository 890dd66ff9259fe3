#pragma once

#include "model/session/job_queue.h"
#include "views/pages/view.h"

class QCheckBox;
class QPushButton;
class QSpinBox;

namespace loupe {

class ExportOffer;
class HistogramChart;
class StatePane;
class TextLine;

class HistogramView : public TensorView {
  Q_OBJECT

public:
  explicit HistogramView(JobQueue& jobs, QWidget* parent = nullptr);

  void display(const TensorState& state) override;
  void suspend() override;
  /// For one of several on a page.
  void setCaption(const QString& caption, const QString& subject);
  QList<QWidget*> captionAndChart() const;

signals:
  void colourRangeChosen(Interval range);

private:
  struct Counts {
    std::shared_ptr<const Histogram> histogram;
    std::shared_ptr<const Histogram> ofPartner;
    int64_t finite = 0;
  };

  static Counts count(const TensorState& state, int bins, std::optional<Interval> range, const Work& work);
  void draw();
  void zoomTo(std::optional<Interval> range);
  void requestHistogram();
  void requestPercentiles();
  void describeBin(int bin);

  TextLine* caption_;
  QSpinBox* bins_;
  QCheckBox* logarithmic_;
  QPushButton* reset_;
  QPushButton* useAsColours_;
  HistogramChart* chart_;
  StatePane* pane_;
  TextLine* readOut_;
  TextLine* percentiles_;
  ExportOffer* tableOffer_ = nullptr;

  TensorState state_;
  std::optional<Interval> zoom_;
  /// The subject that the zoom belongs to.
  std::string zoomedKey_;
  Counts counts_;
  JobSlot counting_;
  JobSlot ranking_;
};

}  // namespace loupe
