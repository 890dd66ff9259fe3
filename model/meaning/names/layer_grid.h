#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/base/tensor/tensor_info.h"

namespace loupe {

/// Tensors arranged by layer and role, from their names and shapes alone, so for any architecture.
struct LayerGrid {
  struct Row {
    /// What follows the layer's number, with '*' for an expert's. Outside the layers, the whole name.
    std::string role;
    /// By layer. Only a layer's experts share a cell.
    std::map<int, std::vector<int>> cells;
  };

  /// A numbered run of layers, such as an encoder's.
  struct Stack {
    std::string prefix;  ///< what precedes the layer's number
    size_t depth = 0;    ///< how many other numbers that has
    std::vector<int> layers;
    std::vector<Row> rows;
    /// Whether nearly all its layers are alike, as a transformer's are and a U-Net's are not.
    bool isRegular = false;
  };

  std::vector<Stack> stacks;
  /// Each has one cell, in layer 0.
  std::vector<Row> outside;
};

/// The cells hold positions in `tensors`.
LayerGrid arrangeInLayers(std::span<const TensorInfo* const> tensors);

/// The part of a grid of a checkpoint's tensors that holds these. They are in any order.
LayerGrid restrictedTo(LayerGrid grid, TensorIds tensors);

/// A tensor of the shape that most of a row's cells have, and how many do.
std::pair<const TensorInfo*, int64_t> usualTensorOf(const LayerGrid::Row& row,
                                                    std::span<const TensorInfo* const> tensors);

std::vector<const TensorInfo*> pointersTo(const std::vector<TensorInfo>& tensors);

}  // namespace loupe
