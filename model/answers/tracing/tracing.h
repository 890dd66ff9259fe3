#pragma once

#include "model/base/tensor/tensor_info.h"
#include "model/base/work/work.h"
#include "model/meaning/families/transform.h"

namespace loupe {

/// A source, or a piece of one, and where its values were found.
struct TracedPiece {
  const TensorInfo* source = nullptr;
  Transforms transforms;
  const TensorInfo* target = nullptr;
  /// Selects the piece of the target. Empty for all of it.
  Transforms place;
};

struct Tracing {
  /// No two overlap, on either side.
  std::vector<TracedPiece> pieces;
  /// Whether the search gave up at its limit, so that more might have been found.
  bool reachedLimit = false;
};

struct TracingOptions {
  /// The relative error that storing a tensor costs.
  std::function<double(const TensorInfo&)> noiseOf;
  /// How often two windows of values may be compared, beyond once for each 8 values of the targets.
  int64_t comparisons = 400'000'000;
};

/// Finds which sources became which targets, and how, from their shapes and samples of their values. The
/// caller must verify each piece. Of tensors that cannot be told apart, the first pairs with the first.
Tracing traceValues(std::span<const TensorInfo* const> sources, std::span<const TensorInfo* const> targets,
                    const TracingOptions& options, const Work& work);

}  // namespace loupe
