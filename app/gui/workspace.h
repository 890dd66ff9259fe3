#pragma once

#include <QTabWidget>

#include "model/session/live_comparison.h"

namespace loupe {

class ComparePage;

/// The open files in a first tab, and a tab for each comparison. With only the first, no tabs show.
class Workspace : public QTabWidget {
  Q_OBJECT

public:
  Workspace(Session& session, QWidget* files, QWidget* parent = nullptr);

  void compare(const std::array<LiveComparison::Source, 2>& sources);
  /// Null while the files are in front.
  ComparePage* comparison() const;
  void closeComparison(int tab);

private:
  QString titleOf(const LiveComparison& live) const;

  Session& session_;
};

}  // namespace loupe
