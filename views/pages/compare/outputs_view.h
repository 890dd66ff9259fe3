#pragma once

#include "model/live/session/live_comparison.h"
#include "views/pages/compare/run_controls.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

class CandidateBars;
class CurveChart;
class TokenStrip;

/// What two models make of one text: the error after each layer, and the text coloured by KL.
class OutputsView : public QWidget {
  Q_OBJECT

public:
  OutputsView(LiveComparison& live, JobQueue& jobs, std::function<PromptInput()> promptTab);

  void run() { controls_->run(); }
  bool isRunning() const { return controls_->isRunning(); }

signals:
  void stateChanged();
  void activationsWanted(const loupe::LiveComparison::Runs& runs, const std::string& step);
  void weightsWanted(int layer);

private:
  using Runs = LiveComparison::Runs;

  QWidget* makeResult();
  QWidget* makeCharts();
  QWidget* makeText();
  std::vector<ModelPtr> models() const;

  void refresh();
  /// Why there is no result to show, if there is none.
  std::optional<StatePane::Message> obstacle() const;
  void showHeading(const Runs& runs);
  void showDetails(const Runs& runs);
  void showErrors(const Runs& runs);
  void showLargestActivations(const Runs& runs);
  void showText(const Runs& runs);
  void showCandidates(int position);
  void chooseLayer(int layer);
  void openActivations();

  LiveComparison& live_;
  RunControls* controls_;
  TextLine* details_ = new TextLine;
  TextLine* title_ = new TextLine;
  TextLine* measures_ = new TextLine;
  TextLine* layerText_ = new TextLine;
  CurveChart* errors_;
  CurveChart* largest_;
  QWidget* charts_ = new QWidget;
  TokenStrip* tokens_;
  CandidateBars* candidates_;
  StatePane* pane_;
  int layer_ = 0;
};

}  // namespace loupe
