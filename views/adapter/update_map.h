#pragma once

#include "model/merge/update_fit.h"
#include "views/plot/grid_map.h"

namespace loupe {

/// "1.2%" of the base weight, or without a base the root mean square itself.
QString updateSizeText(const UpdateSize& size);

/// A LoRA's updates by layer and role, coloured by their size. Its items are the targets.
class UpdateMap : public GridMap {
  Q_OBJECT

public:
  explicit UpdateMap(Legend& legend);

  /// The sizes are null until they have been measured.
  void display(const std::shared_ptr<const Examination>& model,
               std::shared_ptr<const std::vector<UpdateSize>> sizes, std::vector<bool> faults);
  void clear();

protected:
  int representativeOf(Items targets) const override;
  Swatch swatchOf(int target) const override;
  QString describe(int target) const override;

private:
  std::optional<double> measureOf(int target) const;

  Legend& legend_;
  std::vector<TensorInfo> weights_;
  std::shared_ptr<const std::vector<UpdateSize>> sizes_;
  bool isRelative_ = false;
  std::vector<bool> faults_;
  ColourScale scale_;
};

}  // namespace loupe
