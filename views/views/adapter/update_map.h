#pragma once

#include "views/parts/plot/grid_map.h"
#include "views/views/adapter/update_colours.h"

namespace loupe {

/// A LoRA's updates by layer and role, coloured by their size. Its items are the targets.
class UpdateMap : public GridMap {
  Q_OBJECT

public:
  UpdateMap() : GridMap(tr("Updates by layer")) {}

  void display(const Adapter& adapter, UpdateColoursPtr colours);
  void clear();

protected:
  int representativeOf(Items targets) const override { return colours_->representativeOf(targets); }
  Swatch swatchOf(int target) const override { return colours_->swatchOf(target, palette()); }
  QString describe(int target) const override { return colours_->describe(target); }

private:
  UpdateColoursPtr colours_;
};

}  // namespace loupe
