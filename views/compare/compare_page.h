#pragma once

#include "model/session/live_comparison.h"
#include "views/export/offers.h"
#include "views/pages/work_page.h"
#include "views/widgets/text_line.h"

class QCheckBox;
class QHBoxLayout;
class QTabWidget;
class QToolButton;

namespace loupe {

class LayerMap;
class PairPage;
class PairTable;

/// Two checkpoints side by side: the headline, the pairs, and below them the map, a pair, the metadata or the
/// rules.
class ComparePage : public WorkPage {
  Q_OBJECT

public:
  ComparePage(Session& session, LiveComparison::Sources sources, QWidget* parent = nullptr);
  ~ComparePage() override;

  const LiveComparison& live() const { return live_; }
  void setRawCodes(bool rawCodes);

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
  void refreshHeading();

  Session& session_;
  LiveComparison live_;
  TextLine* headline_;
  TextLine* names_;
  QList<TextLine::Fact> settingsFacts_;
  QToolButton* resume_;
  QCheckBox* rawCodes_;
  PairTable* table_;
  LayerMap* map_ = nullptr;
  QTabWidget* details_;
  PairPage* pair_;
};

}  // namespace loupe
