#pragma once

#include <QTabBar>
#include <QWidget>
#include <vector>

#include "model/live/session/location.h"

namespace loupe {

/// A page of the right side whose views are chosen with tabs. The tab stays put as the selection moves.
class TabbedPage : public QWidget {
  Q_OBJECT

public:
  explicit TabbedPage(std::vector<View> views);

  const std::vector<View>& views() const { return views_; }
  View currentView() const;

  QStringList tabTitles() const;
  /// Does nothing if the page has no such view.
  void showView(View view);
  /// Among those that show.
  void showTab(size_t position);

signals:
  void viewChanged();
  /// By the user, with a tab or its key.
  void viewChosen();

protected:
  QTabBar* tabs() const { return tabs_; }
  int tabOf(View view) const;
  /// Shows or hides a tab that only some selections have.
  void offerView(View view, bool isOffered);
  void renameView(View view, const QString& title);
  /// For a first tab that holds several views, each with a key of its own.
  void setKeysOfFirstTab(int count);

private:
  std::vector<View> shownViews() const;
  void nameKeys();

  std::vector<View> views_;
  QStringList titles_;
  QTabBar* tabs_;
  int keysOfFirstTab_ = 1;
  /// Set while it is not the user who changes the tab.
  bool isSetByProgram_ = false;
};

}  // namespace loupe
