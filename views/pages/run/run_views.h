#pragma once

#include <QComboBox>
#include <QStackedWidget>

#include "model/live/session/job_queue.h"
#include "views/pages/run/step_axis.h"
#include "views/parts/pages/tabbed_page.h"

namespace loupe {

class HistogramStrip;
class Legend;
class RunMap;
class TextLine;

/// The map of a whole run, and the curves and histograms of one tensor. All share the axis of steps.
class RunViews : public TabbedPage {
  Q_OBJECT

public:
  explicit RunViews(JobQueue& jobs);

  /// The map shows these tensors.
  void display(std::shared_ptr<const Series> series, std::vector<int> tensors);
  void showTensor(std::optional<int> tensor);

signals:
  void stepClicked(int step, int tensor);

private:
  QWidget* makeOverview();
  QWidget* makeCurves();
  CurveChart* addLogged(QWidget* page, LoggedMeasure measure);
  void refreshMap();
  void refreshCurves();

  std::shared_ptr<const Series> series_;
  std::vector<int> tensors_;
  std::optional<int> tensor_;
  QComboBox* measure_ = new QComboBox;
  RunMap* map_ = nullptr;
  std::map<LoggedMeasure, CurveChart*> logsUnderMap_;
  CurveChart* lossUnderCurves_ = nullptr;
  TextLine* name_ = nullptr;
  std::map<StepMeasure, CurveChart*> curves_;
  HistogramStrip* histograms_ = nullptr;
  JobSlot counting_;
};

}  // namespace loupe
