#pragma once

#include <QComboBox>
#include <QLineEdit>
#include <QStackedWidget>
#include <QToolButton>

#include "model/live/session/live_lineup.h"
#include "views/parts/pages/banner.h"
#include "views/parts/pages/work_page.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

class LayerMap;
class LineupTable;
class RunControls;
class TradeOffChart;

/// Several copies of one model: which is the best for a size, and under that their table, their chart and the
/// layer map of the one that is selected.
class LineupPage : public WorkPage {
  Q_OBJECT

public:
  /// The first document is the source.
  LineupPage(Session& session, std::vector<int> documents);
  ~LineupPage() override;

  const LiveLineup& live() const { return live_; }
  QString title() const;
  /// Its size limit and its importance matrix.
  void takeChoicesOf(const LineupPage& other);

  std::vector<int> documents() const override { return live_.documents(); }
  bool isReady() const override { return !live_.models().empty(); }
  void goTo(const Location& location) override;
  std::optional<Location> location() const override { return Location{.imatrix = imatrixPath()}; }
  void showTab(size_t /*position*/) override {}
  QStringList tabTitles() const override { return {}; }

signals:
  /// The user wants to see this one in full, and there perhaps a tensor.
  void comparisonWanted(const loupe::LiveComparison& live, const loupe::Location& location);
  void ran(const std::shared_ptr<const loupe::Probe>& probe);
  /// The same documents with another in front.
  void sourceChosen(const std::vector<int>& documents);

protected:
  void redisplay() override;

private:
  QLayout* makeControls();
  QWidget* makePictures();
  std::optional<std::string> imatrixPath() const { return live_.comparisonOf(0).imatrix(); }
  QString nameOf(int document) const;
  std::optional<int64_t> limit() const;

  void refresh();
  /// Why nothing can be said of all the copies just now. Its text is empty if something can.
  TextLine::Fact hindrance() const;
  QString answer(const QStringList& names, std::optional<size_t> best) const;
  void refreshRunState();
  void followCurrent();
  void openCurrent(const Location& location);
  void chooseImatrix();

  Session& session_;
  LiveLineup live_;
  std::optional<size_t> best_;
  Banner* banner_ = new Banner;
  TextLine* mapTitle_ = new TextLine;
  QComboBox* source_ = new QComboBox;
  QLineEdit* limit_ = new QLineEdit;
  QToolButton* imatrix_;
  QToolButton* resume_;
  QToolButton* remedy_;
  RunControls* controls_;
  LineupTable* table_;
  TradeOffChart* chart_;
  QStackedWidget* mapPages_ = new QStackedWidget;
  std::vector<LayerMap*> maps_;
  History* history_ = new History(this);
};

}  // namespace loupe
