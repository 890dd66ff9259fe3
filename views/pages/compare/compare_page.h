#pragma once

#include <QCheckBox>
#include <QLineEdit>

#include "model/live/session/live_comparison.h"
#include "views/pages/compare/pair_table.h"
#include "views/parts/export/offers.h"
#include "views/parts/pages/work_page.h"
#include "views/parts/widgets/text_line.h"

class QToolButton;

namespace loupe {

class AccountBar;
class DivergenceView;
class LayerMap;
class Legend;
class OutputsView;
class PairPage;
class PromptView;

/// Two checkpoints side by side: the verdict, and under it the pairs beside their views.
class ComparePage : public WorkPage {
  Q_OBJECT

public:
  ComparePage(Session& session, LiveComparison::Sources sources);
  ~ComparePage() override;

  const LiveComparison& live() const { return live_; }
  /// Takes its choice of raw codes, its projector and its importance matrix.
  void setSides(const Location& location);
  /// Takes the runs of its two models from a line-up.
  void setProbe(std::shared_ptr<const Probe> probe) { live_.setProbe(std::move(probe)); }
  void setJudgedRun(const LiveComparison::Runs& runs) { live_.setJudgedRun(runs); }

  std::vector<int> documents() const override;
  bool isReady() const override;
  void goTo(const Location& location) override;
  std::optional<Location> location() const override;
  void showTab(size_t position) override;
  QStringList tabTitles() const override;

signals:
  void exportWanted(const loupe::ExportOffer& offer);
  /// The folders of activations last as long as the probe.
  void activationsWanted(const loupe::LiveComparison::Runs& runs, const std::string& step);
  /// The first is the source.
  void lineupWanted(const std::vector<int>& documents);

protected:
  void redisplay() override;

private:
  QLayout* makeHeading();
  ExportFormats exportedTable() const;
  QWidget* makeOverview(Legend& legend);
  void showPair();
  void noteSettings();
  void offerFix();
  void offerLora();
  /// The input that shows the first grave change that has one. Null if none has.
  const PromptInput* example() const;
  void showExample();
  void showEvidenceOf(AccountPart part);
  /// The prompts are worked out only while their tab is in front.
  void followPromptTab();
  void showRowOfToken(size_t side, TokenId token);
  void runBoth();
  /// The weight of that layer whose error is furthest above the usual.
  void showWeightsOf(int layer);
  void chooseProjector();
  void chooseImatrix();
  void applyTolerance();
  void refreshVerdict();
  void refreshHeading();

  Session& session_;
  LiveComparison live_;
  TextLine* headline_ = new TextLine;
  TextLine* reasons_ = new TextLine;
  TextLine* names_ = new TextLine;
  QList<TextLine::Fact> settingsFacts_;
  AccountBar* account_;
  QToolButton* example_;
  QToolButton* fix_;
  QToolButton* saveLora_;
  QToolButton* run_;
  QToolButton* resume_;
  QToolButton* projector_;
  QToolButton* imatrix_;
  QLineEdit* tolerance_ = new QLineEdit;
  QCheckBox* rawCodes_ = new QCheckBox(tr("Raw codes"));
  PairTable* table_ = new PairTable(live_);
  LayerMap* map_ = nullptr;
  DivergenceView* divergence_ = nullptr;
  PromptView* prompts_ = nullptr;
  OutputsView* outputs_ = nullptr;
  PairPage* pair_ = nullptr;
  /// Whether a tab has been chosen, by the user or for them.
  bool hasChosenTab_ = false;
};

}  // namespace loupe
