#pragma once

#include "model/answers/diagram/plans.h"

/// Turns modules into the blocks and unconnected boxes of a diagram.
namespace loupe::diagram {

/// For one layer, with no title. Its boxes have no tensors yet, as in the others here.
LayerKind wireLayer(const Modules& modules, const Circumstances& circumstances, const Examination& examined);
/// Only the blocks. `stream` is the width of the layer that they stand next to.
Section wireAround(Where where, const Modules& modules, std::optional<int64_t> stream,
                   const Circumstances& circumstances, const Examination& examined);

/// For the modules that none of these sections has.
std::vector<Box> unconnectedBoxesOf(const Modules& modules, std::initializer_list<const Section*> sections);
/// Gives each box the tensors of its module in that layer.
void addTensors(Section& section, int layer, const Modules& modules, const Checkpoint& checkpoint);

}  // namespace loupe::diagram
