#include "views/views/adapter/update_map.h"

namespace loupe {

void UpdateMap::display(const Adapter& adapter, UpdateColoursPtr colours) {
  colours_ = std::move(colours);
  std::vector<TensorInfo> weights;
  weights.reserve(adapter.targets.size());
  for (const Adapter::Target& target : adapter.targets)
    weights.push_back({.name = target.weightName(), .shape = target.shape});
  setGrid(arrangeInLayers(pointersTo(weights)));
}

void UpdateMap::clear() {
  setGrid({});
  colours_.reset();
}

}  // namespace loupe
