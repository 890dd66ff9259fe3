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

class ComparisonTabs;
class DivergenceView;
class LayerMap;
class MetadataDiff;
class OutputsView;
class PairPage;
class PromptView;
class VerdictBanner;

/// Two checkpoints side by side: the verdict, and under it the tabs with its evidence.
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
  void revealList() override;

private:
  void fillBanner();
  QWidget* makeControls();
  ExportFormats exportedTable() const;
  QWidget* makeOverview();
  void followTab();
  void showPair();
  void openPair(int pair);
  void noteSettings();
  void offerFix();
  void offerLora();
  void showExample();
  /// Unless the user has gone somewhere already.
  void showWhatTheVerdictNames();
  void showEvidenceOf(AccountPart part);
  /// The prompts are worked out only while their tab is in front.
  void followPromptTab();
  void showRowOfToken(size_t side, TokenId token);
  void runBoth();
  void chooseProjector();
  void chooseImatrix();
  void applyTolerance();
  void offerActions();
  void refreshHeading();

  Session& session_;
  LiveComparison live_;
  VerdictBanner* banner_;
  TextLine* names_ = new TextLine;
  QList<TextLine::Fact> settingsFacts_;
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
  MetadataDiff* metadata_ = nullptr;
  PromptView* prompts_ = nullptr;
  OutputsView* outputs_ = nullptr;
  PairPage* pair_ = nullptr;
  ComparisonTabs* tabs_ = nullptr;
  /// Whether a tab has been chosen, by the user or for them.
  bool hasChosenTab_ = false;
};

}  // namespace loupe
