#pragma once

#include <QWidget>
#include <map>

#include "model/session/live_comparison.h"

namespace loupe {

/// The whole model at a glance: a row for each role, a column for each layer, coloured by relative RMSE.
class LayerMap : public QWidget {
  Q_OBJECT

public:
  explicit LayerMap(const LiveComparison& live, QWidget* parent = nullptr);

  QRect rectOfPair(int pair) const;

signals:
  void pairClicked(int pair);

protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

private:
  /// The row, then the column.
  using Position = std::pair<int, int>;

  void arrange();
  QSize cellSize() const;
  QRect rectAt(Position position) const;
  /// Of several, such as a layer's experts, the worst.
  int worstOf(const std::vector<int>& pairs) const;
  std::optional<int> pairAt(QPoint point) const;
  void paintLabels(QPainter& painter) const;

  const LiveComparison& live_;
  QStringList roles_;
  /// The pairs outside any layer take a column before the first.
  std::vector<int> layers_;
  std::map<Position, std::vector<int>> cells_;
  int labelWidth_ = 0;
};

}  // namespace loupe
