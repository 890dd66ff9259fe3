#pragma once

#include <QComboBox>

#include "model/live/session/live_comparison.h"

namespace loupe {

class CurveChart;

/// The error between two dumps of activations, in the order in which they ran. It hides for weights.
class DivergenceView : public QWidget {
  Q_OBJECT

public:
  explicit DivergenceView(LiveComparison& live);

  void setCurrentPair(std::optional<int> pair);

signals:
  void pairClicked(int pair);

private:
  void refresh();
  std::optional<int> columnOf(std::optional<int> pair) const;

  LiveComparison& live_;
  CurveChart* chart_;
  QWidget* controls_ = new QWidget;
  QComboBox* order_ = new QComboBox;
  /// For each column.
  std::vector<int> pairs_;
  std::optional<int> current_;
};

}  // namespace loupe
