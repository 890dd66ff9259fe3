#pragma once

#include "model/live/session/live_health.h"
#include "views/parts/plot/colour_scale.h"
#include "views/parts/plot/grid_map.h"

namespace loupe {

/// A model's tensors by layer and role, each labelled with its shape. Its items are the tensors.
class ShapeMap : public GridMap {
  Q_OBJECT

public:
  enum class Colouring : uint8_t { Shape, DType, Size, Std, Magnitude, Zeros };

  explicit ShapeMap(Legend& legend);

  /// The health must have its examination.
  void display(const LiveHealth& health, const TensorIds& tensors);
  void clear();
  /// Call it again when the health changes.
  void colourBy(Colouring colouring, const QString& title);
  void setShowsNe(bool showsNe);

protected:
  int representativeOf(Items tensors) const override;
  Swatch swatchOf(int tensor) const override;
  QString describe(int tensor) const override;
  QString labelOf(Items tensors) const override;

private:
  struct Look {
    size_t shapeNumber = 0;
    /// Whether most of its row has another shape.
    bool isOdd = false;
  };

  void classifyShapes(const LayerGrid& grid);
  /// Nothing if the colouring has no measure, or the tensor has not been scanned.
  std::optional<double> measureOf(int tensor) const;
  QString measureText(double measure) const;
  std::optional<Legend::Ramp> fitScale(const QString& title);
  std::vector<Legend::Entry> legendEntries() const;
  QBrush brushOf(int tensor) const;

  Legend& legend_;
  CheckpointPtr checkpoint_;
  std::shared_ptr<const PerTensor<TensorHealth>> health_;
  std::vector<int> tensors_;
  std::vector<Look> looks_;
  DTypeColours dtypeColours_;
  Colouring colouring_ = Colouring::Shape;
  /// Over the logarithms of the measures.
  ColourScale scale_;
  bool showsNe_ = false;
};

}  // namespace loupe
