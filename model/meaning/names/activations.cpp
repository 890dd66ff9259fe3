#include "model/meaning/names/activations.h"

#include <algorithm>

#include "model/meaning/names/role.h"

namespace loupe {
namespace {

bool holdsWeights(const Checkpoint* checkpoint) {
  if (checkpoint->isGguf() || checkpoint->isOnnx()) return true;
  const auto isParameter = [](const TensorInfo& tensor) { return Tags(tensor.name).has(Tag::Parameter); };
  return 4 * std::ranges::count_if(checkpoint->tensors, isParameter) >= std::ssize(checkpoint->tensors);
}

bool isLaidOutAsDump(const Checkpoint* checkpoint) {
  if (checkpoint->format == FileFormat::Numpy || checkpoint->isFolderOfTensors) return true;
  const auto isOutputOfLayer = [](const TensorInfo& tensor) {
    return tensor.shape.size() > 1 && splitAtLayer(tensor.name).layer;
  };
  return 2 * std::ranges::count_if(checkpoint->tensors, isOutputOfLayer) > std::ssize(checkpoint->tensors);
}

}  // namespace

bool areActivations(std::initializer_list<const Checkpoint*> checkpoints) {
  return std::ranges::none_of(checkpoints, holdsWeights) && std::ranges::any_of(checkpoints, isLaidOutAsDump);
}

}  // namespace loupe
