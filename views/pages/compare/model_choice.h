#pragma once

#include <QComboBox>
#include <QToolButton>
#include <array>

#include "model/live/session/live_comparison.h"

namespace loupe {

/// Asks which model to compare, for each side that is a folder of several. It hides if neither is.
class ModelChoice : public QWidget {
  Q_OBJECT

public:
  ModelChoice(Session& session, LiveComparison& live);

signals:
  /// A's model, and then all of B's.
  void lineupWanted(const std::vector<int>& documents);

private:
  void refresh();
  void choose(size_t side);
  void lineUp();

  Session& session_;
  LiveComparison& live_;
  std::array<QComboBox*, 2> boxes_{new QComboBox, new QComboBox};
  std::array<QWidget*, 2> parts_{new QWidget, new QWidget};
  QToolButton* lineUp_;
};

}  // namespace loupe
