#pragma once

#include <span>
#include <vector>

#include "model/meaning/names/layer_grid.h"

/// The order in which maps and lists show tensors, which is that in which they run, as far as their names
/// tell. Findings and JSON keep the order of the names.
namespace loupe {

/// With its stacks in that order, and the rows of each.
LayerGrid inReadingOrder(LayerGrid grid);

/// Positions in `tensors`: stack by stack, layer by layer, and within a layer by role.
std::vector<int> readingOrderOf(std::span<const TensorInfo* const> tensors);

}  // namespace loupe
