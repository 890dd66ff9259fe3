#pragma once

#include "model/answers/diagram/plans.h"

namespace loupe::diagram {

/// A block, with what each of its boxes was made from.
struct Circuit {
  Block block;
  std::vector<const Node*> nodes;
  /// Null for a step.
  std::vector<const Module*> modules;
};

/// Wires the modules by one plan, or by several side by side. It leaves out what would lead nowhere. With
/// `sharesNorm`, the attention's norm serves the feed-forward block too.
Circuit wire(std::span<const Plan* const> plans, const Modules& modules, bool sharesNorm);

/// With no place and no title.
Box boxOf(const Module& module);

}  // namespace loupe::diagram
