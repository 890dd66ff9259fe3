#pragma once

#include <QTabWidget>

#include "model/live/session/live_comparison.h"

namespace loupe {

class ComparePage;
class ExplorePage;
class LineupPage;
class MixPage;
class RunPage;
class WorkPage;

/// The open files in a first tab, and a tab for each comparison, line-up, mix or run. With only the first, no
/// tabs show.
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
  /// The first document is the source. Brings a line-up of the same ones to the front, if there is one.
  void lineUp(const std::vector<int>& documents);
  /// Throws an Error unless two things or several files are selected, or just two files are open.
  void compareSelected();
  /// The first document is the target. Brings a mix of the same ones to the front, if there is one.
  void findMix(const std::vector<int>& documents);
  /// Throws an Error unless three files or more are selected, or open with none selected.
  void findMixOfSelected();
  void reloadCurrent();
  void closeCurrent();

signals:
  void comparisonAdded(loupe::ComparePage* page);
  void lineupAdded(loupe::LineupPage* page);
  void mixAdded(loupe::MixPage* page);
  void runAdded(loupe::RunPage* page);
  /// The opener is to go there, once the page in front is ready.
  void locationWanted(const loupe::Location& location);
  /// The last document or run has been closed.
  void emptied();

private:
  ComparePage* comparisonAt(int tab) const;
  QString titleOf(const LiveComparison& live) const;
  void closeTab(int tab);
  void compareActivations(const LiveComparison::Runs& runs, const std::string& step);
  void compareAsIn(const LiveComparison& live, const Location& location);

  Session& session_;
  ExplorePage* files_;
  /// By document: the folder that its activations lie in, which must last as long.
  std::map<int, std::shared_ptr<const ScratchFolder>> scratchFolders_;
};

}  // namespace loupe
