#pragma once

#include <QTabWidget>

#include "model/live/session/live_comparison.h"

namespace loupe {

class ComparePage;
class ExplorePage;
class RunPage;
class WorkPage;

/// The open files in a first tab, and a tab for each comparison or run. With only the first, no tabs show.
class Workspace : public QTabWidget {
  Q_OBJECT

public:
  explicit Workspace(Session& session);

  /// The one in front.
  WorkPage& page() const;
  ExplorePage& files() const { return *files_; }
  /// Null under a comparison, where one file's findings would pass for those of both.
  const Document* currentDocument() const;

  bool isEmpty() const;

  void showDocument(int id);
  void showRun(const std::string& folder);
  /// Brings a comparison of the same sides to the front, if there is one.
  ComparePage& compare(const LiveComparison::Sources& sources);
  /// Throws an Error unless two things are selected, or just two files are open.
  void compareSelected();
  void reloadCurrent();
  void closeCurrent();

signals:
  void comparisonAdded(loupe::ComparePage* page);
  void runAdded(loupe::RunPage* page);
  /// The last document or run has been closed.
  void emptied();

private:
  ComparePage* comparisonAt(int tab) const;
  QString titleOf(const LiveComparison& live) const;
  void closeTab(int tab);

  Session& session_;
  ExplorePage* files_;
};

}  // namespace loupe
