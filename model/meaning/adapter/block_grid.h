#pragma once

#include "model/meaning/adapter/adapter.h"

namespace loupe {

/// The targets of a diffusion model's adapter, by block and role.
struct BlockGrid {
  struct Block {
    /// Its stage, such as "Down", or "Text 2" in the second text encoder.
    std::string group;
    std::string label;  ///< "1.0"
    /// Blocks can be set against each other only within one part of the model.
    std::string slot;
    bool isOutside = false;  ///< it stands for all that is in no numbered block
    /// The numbers of its targets, by row.
    std::map<int, std::vector<int>> cells;

    std::string title() const { return label.empty() ? group : group + ' ' + label; }
  };

  std::vector<std::string> rows;
  /// As they run.
  std::vector<Block> blocks;
};

BlockGrid arrangeInBlocks(const Adapter& adapter);

}  // namespace loupe
