#pragma once

#include <QCheckBox>
#include <QTabWidget>

#include "model/session/live_comparison.h"
#include "views/compare/pair_table.h"
#include "views/export/offers.h"
#include "views/pages/work_page.h"
#include "views/widgets/text_line.h"

class QHBoxLayout;
class QToolButton;

namespace loupe {

class LayerMap;
class PairPage;

/// Two checkpoints side by side: the headline, the pairs, and below them the map, a pair, the metadata or the
/// rules.
class ComparePage : public WorkPage {
  Q_OBJECT

public:
  ComparePage(Session& session, LiveComparison::Sources sources);
  ~ComparePage() override;

  const LiveComparison& live() const { return live_; }
  /// Takes its choice of raw codes and its projector.
  void setSides(const Location& location);

  std::vector<int> documents() const override;
  bool isReady() const override;
  void goTo(const Location& location) override;
  std::optional<Location> location() const override;
  void showTab(size_t position) override;
  QStringList tabTitles() const override;

signals:
  void exportWanted(const loupe::ExportOffer& offer);

protected:
  void redisplay() override;

private:
  QHBoxLayout* makeHeading();
  ExportFormats exportedTable() const;
  void showPair();
  void noteSettings();
  void chooseProjector();
  void refreshHeading();

  Session& session_;
  LiveComparison live_;
  TextLine* headline_ = new TextLine;
  TextLine* reasons_ = new TextLine;
  TextLine* names_ = new TextLine;
  QList<TextLine::Fact> settingsFacts_;
  QToolButton* resume_;
  QToolButton* projector_;
  QCheckBox* rawCodes_ = new QCheckBox(tr("Raw codes"));
  PairTable* table_ = new PairTable(live_);
  LayerMap* map_ = nullptr;
  QTabWidget* details_ = new QTabWidget;
  PairPage* pair_;
};

}  // namespace loupe
