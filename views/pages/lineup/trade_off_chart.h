#pragma once

#include "model/answers/compare/report/lineup.h"
#include "views/parts/plot/axes.h"
#include "views/parts/plot/tile_map.h"

namespace loupe {

/// "KL"
QString titleOf(Lineup::Measure measure);

/// Each copy's size against its loss, with a line through those that no other beats. Its items are the
/// copies.
class TradeOffChart : public TileMap {
  Q_OBJECT

public:
  TradeOffChart();

  /// `labels` has a short one for each copy.
  void display(Lineup lineup, QStringList labels, std::optional<int64_t> limit);
  void setCurrent(std::optional<size_t> copy);

  std::optional<Tile> tileAt(QPoint point) const override;
  /// Nothing if it has no loss yet.
  std::optional<QPointF> placeOf(size_t copy) const;

protected:
  void draw(QPainter& painter, const QRect& dirty) const override;

private:
  enum class Mark : uint8_t { Unbeaten, Beaten, Unsound };

  Mark markOf(size_t copy) const;
  void fitRanges();
  QRectF plotArea() const;
  double xOf(int64_t bytes) const;
  void drawAxes(QPainter& painter) const;
  void drawLimit(QPainter& painter) const;
  void drawFrontier(QPainter& painter) const;
  void drawMark(QPainter& painter, Mark mark, QPointF place) const;
  void drawKey(QPainter& painter) const;
  void drawLabels(QPainter& painter) const;

  Lineup lineup_;
  QStringList labels_;
  std::optional<int64_t> limit_;
  std::optional<size_t> current_;
  /// In `unitBytes_`.
  Interval sizes_;
  double unitBytes_ = 1;
  QString unit_;
  /// The exponents of the losses.
  Interval losses_;
};

}  // namespace loupe
