#pragma once

#include <QComboBox>
#include <QToolButton>

#include "model/live/session/live_mix.h"
#include "views/parts/pages/banner.h"
#include "views/parts/pages/work_page.h"

namespace loupe {

class ListTable;
class ShareChart;
class ShareMap;

/// Whether one model is a weighted sum of the others, and under that the shares by tensor, layer and role.
class MixPage : public WorkPage {
  Q_OBJECT

public:
  /// The first document is the target.
  MixPage(Session& session, std::vector<int> documents);

  const LiveMix& live() const { return live_; }
  QString title() const;

  std::vector<int> documents() const override { return live_.documents(); }
  bool isReady() const override { return live_.mix() || live_.failure(); }
  void goTo(const Location& location) override;
  std::optional<Location> location() const override { return Location{.findsMix = true}; }
  void showTab(size_t /*position*/) override {}
  QStringList tabTitles() const override { return {}; }

protected:
  void redisplay() override;

private:
  QLayout* makeControls();
  QString nameOf(int document) const;
  std::vector<std::string> namesOfParents() const;
  void offerChoices();
  void refreshHeading();
  void refreshTable();
  void selectTensor(int tensor);

  Session& session_;
  LiveMix live_;
  Banner* banner_ = new Banner;
  QComboBox* target_ = new QComboBox;
  QComboBox* parent_ = new QComboBox;
  QToolButton* resume_;
  ListTable* table_;
  ShareChart* chart_;
  ShareMap* map_ = nullptr;
  /// The tensor in each row of the table.
  std::vector<int> rows_;
  History* history_ = new History(this);
};

}  // namespace loupe
