#pragma once

#include "model/answers/mix/mix.h"
#include "views/parts/plot/grid_map.h"

namespace loupe {

/// One parent's share in each tensor, by layer and role. Its items are the tensors of the mix.
class ShareMap : public GridMap {
  Q_OBJECT

public:
  explicit ShareMap(Legend& legend);

  /// The mix may be null.
  void display(std::shared_ptr<const Mix> mix, size_t parent, const QString& nameOfParent);

protected:
  int representativeOf(Items tensors) const override;
  Swatch swatchOf(int tensor) const override;
  QString describe(int tensor) const override;
  QString numberOf(int tensor) const override;

private:
  Swatch unknownSwatch() const;
  void explainColours(const QString& nameOfParent);

  Legend& legend_;
  std::shared_ptr<const Mix> mix_;
  size_t parent_ = 0;
  ColourScale scale_;
};

/// From 0 to 1, and further if a parent's share in some tensor is.
Interval rangeOfShares(const Mix& mix, size_t parent);
std::vector<const TensorInfo*> tensorsOfMix(const Mix& mix);

}  // namespace loupe
