#include "model/answers/compare/results/learnt.h"

#include "model/meaning/names/role.h"

namespace loupe {

bool holdsLearntValues(const TensorInfo& tensor) {
  const DTypeTraits& traits = traitsOf(tensor.dtype);
  if (tensor.hasScales()) return true;
  return !isInteger(traits.kind) && !Tags(tensor.name).has(Tag::PositionIds, Tag::Mask);
}

}  // namespace loupe
