#pragma once

#include "model/side_files/side_files.h"
#include "model/tensor/checkpoint.h"

namespace loupe {

/// Stored tensors that together stand for one weight.
struct PackedWeight {
  std::string name;
  Shape shape;
  /// Its parts are ids of the stored tensors. It cannot be opened if there is an obstacle.
  Recipe recipe;
  /// Why it is not decoded, if it is not.
  std::string obstacle;
};

/// From names, shapes and config.json. It also reads the few small tensors that hold a scheme's settings.
std::vector<PackedWeight> findPackedWeights(const Checkpoint& stored, const SideFiles& files);

}  // namespace loupe
