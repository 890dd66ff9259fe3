#pragma once

#include "model/session/live_comparison.h"
#include "views/plot/grid_map.h"

namespace loupe {

/// The whole model at a firstValues, coloured by relative RMSE. Its items are the pairs.
class LayerMap : public GridMap {
  Q_OBJECT

public:
  LayerMap(const LiveComparison& live, Legend& legend);

  /// Fits the colours and the legend to the measures so far.
  void rescale();

  void setCurrentPair(std::optional<int> pair);

protected:
  int representativeOf(Items pairs) const override;
  Swatch swatchOf(int pair) const override;
  QString describe(int pair) const override;

  void draw(QPainter& painter, const QRect& dirty) const override;

private:
  void arrange();

  const LiveComparison& live_;
  Legend& legend_;
  ColourScale scale_;
  std::optional<int> current_;
};

}  // namespace loupe
