#pragma once

#include "model/live/session/live_series.h"
#include "views/parts/pages/banner.h"
#include "views/parts/pages/work_page.h"
#include "views/parts/widgets/filter_box.h"
#include "views/parts/widgets/text_line.h"

class QToolButton;

namespace loupe {

class ListTable;
class RunViews;

/// A training run: its first trouble, and under that its tensors beside their course over the steps.
class RunPage : public WorkPage {
  Q_OBJECT

public:
  RunPage(JobQueue& jobs, std::string folder);

  const std::string& folder() const { return live_.folder(); }
  const LiveSeries& live() const { return live_; }
  QString title() const;
  void reload() { live_.scan(); }

  std::vector<int> documents() const override { return {}; }
  bool isReady() const override { return live_.series() != nullptr; }
  void goTo(const Location& location) override;
  std::optional<Location> location() const override;
  void showTab(size_t position) override;
  QStringList tabTitles() const override;

signals:
  /// One model, or two to compare.
  void openingWanted(const std::vector<std::string>& paths, const loupe::Location& location);

protected:
  void redisplay() override { refresh(); }

private:
  void fillBanner();
  QWidget* makeList();
  void refresh();
  void refreshHeading();
  void listTensors();
  std::optional<int> rowOf(const std::optional<std::string>& name) const;
  void follow(int row);
  void openStep(int step, int tensor);

  LiveSeries live_;
  Banner* banner_ = new Banner;
  TextLine* facts_ = new TextLine;
  QToolButton* openTrouble_ = nullptr;
  FilterBox* filter_ = new FilterBox(tr("Filter by name"));
  ListTable* table_;
  RunViews* views_;
  History* history_ = new History(this);
  /// The tensor in each row.
  std::vector<int> rows_;
  /// By name, since a new step may bring new tensors.
  std::optional<std::string> current_;
};

}  // namespace loupe
