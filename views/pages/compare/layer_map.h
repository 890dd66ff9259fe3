#pragma once

#include <QCheckBox>
#include <QComboBox>

#include "model/live/session/live_comparison.h"
#include "views/parts/plot/grid_map.h"

namespace loupe {

/// The whole model at a glance, coloured by a measure of each pair. Its items are the pairs.
class LayerMap : public GridMap {
  Q_OBJECT

public:
  LayerMap(const LiveComparison& live, Legend& legend);

  /// Returns the map with its controls and its legend.
  QWidget* makePage();

  /// Fits the colours and the legend to the measures so far.
  void rescale();
  /// From now on the colours span the measures of these comparisons too, which must outlive the map.
  void shareScaleWith(std::vector<const LiveComparison*> others);
  void takeMeasureOf(const LayerMap& other);

  void setCurrentPair(std::optional<int> pair);

protected:
  int representativeOf(Items pairs) const override;
  Swatch swatchOf(int pair) const override;
  QString describe(int pair) const override;
  QString numberOf(int pair) const override;

  void draw(QPainter& painter, const QRect& dirty) const override;

private:
  void arrange();
  /// Shows the weighted error once there is an importance matrix, and the earlier measure once it has gone.
  void followImatrix();
  /// Between relatives it shows what has changed, unless it shares its scale with copies.
  bool showsChange() const;
  QString titleOfMeasure() const;
  void offerMeasures();
  std::optional<double> measureOf(const Pair& pair) const;
  /// On the scale of the colours.
  double scaled(double value) const;

  const LiveComparison& live_;
  std::vector<const LiveComparison*> onScale_{&live_};
  Legend& legend_;
  QComboBox* measure_ = new QComboBox;
  QComboBox* changeMeasure_ = new QComboBox;
  QCheckBox* logarithmic_ = new QCheckBox(tr("Log scale"));
  /// Set while there is an importance matrix.
  std::optional<int> measureWithoutImatrix_;
  ColourScale scale_;
  std::optional<int> current_;
};

}  // namespace loupe
