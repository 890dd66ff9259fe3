#pragma once

#include "views/parts/pages/work_page.h"

namespace loupe {

class DetailPane;
class Navigator;
class Session;

/// The tree of the open files, beside the page of what is selected in it.
class ExplorePage : public WorkPage {
  Q_OBJECT

public:
  explicit ExplorePage(Session& session);

  Navigator& navigator() const { return *navigator_; }

  std::vector<int> documents() const override;
  bool isReady() const override;
  /// Looks in the selected file first. A view that needs a tensor gets the first, if none is named.
  void goTo(const Location& location) override;
  std::optional<Location> location() const override;
  void showTab(size_t position) override;
  QStringList tabTitles() const override;

protected:
  void redisplay() override;

private:
  Session& session_;
  Navigator* navigator_;
  DetailPane* detail_;
};

}  // namespace loupe
