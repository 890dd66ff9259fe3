#pragma once

#include <QObject>
#include <QTimer>
#include <set>

#include "app/gui/request.h"
#include "app/gui/samples.h"

namespace loupe {

class Preferences;
class Session;
class Workspace;

/// Brings files into the workspace, from a dialog or a request, and notes them as recent.
class Opener : public QObject {
  Q_OBJECT

public:
  Opener(Session& session, Preferences& preferences, Workspace& workspace);

  /// Selects the first of the paths, and goes to the location once they are open.
  void open(const Request& request);
  /// Opens one step of a run, or compares two.
  void openSteps(const std::vector<std::string>& paths, const Location& location);
  bool isWaiting() const { return waiting_.isActive() || candidates_.size() > 1; }
  /// What would open the page in front again, if anything.
  std::optional<Request> currentRequest() const;

  void chooseFiles();
  void chooseFolder();
  void askForAddress();
  void openPasted();
  void chooseTwoToCompare();
  void chooseOneToCompareWith(int document);

signals:
  void opened();
  void failed(const QString& cause);

private:
  void waitToGoTo(const Location& location);
  void goOnceReady();
  void noteSplit(int folder, const std::vector<int>& documents);
  /// Lines the candidates up, once they have all opened.
  void considerLineup();
  void noteAsRecent(int document);
  QString startFolder() const;
  /// `first` may be empty.
  void askWhatToCompare(const QString& first);

  Session& session_;
  Preferences& preferences_;
  Workspace& workspace_;
  Samples samples_;
  Location wanted_;
  QTimer waiting_;
  /// The documents of a request for a line-up, with the source first, or those of a folder that may hold
  /// copies.
  std::vector<int> candidates_;
  bool isLineupAskedFor_ = false;
  bool isMixAskedFor_ = false;
  /// Those that the user named, until they have opened.
  std::set<int> asked_;
};

}  // namespace loupe
