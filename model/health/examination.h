#pragma once

#include "model/adapter/adapter.h"
#include "model/families/expected_shapes.h"
#include "model/families/layer_grid.h"
#include "model/health/byte_layout.h"
#include "model/tokenizer/tokenizer.h"
#include "model/work/work.h"

namespace loupe {

/// All that follows from a checkpoint's headers and side files, with no weight read.
struct Examination {
  std::shared_ptr<const Checkpoint> checkpoint;
  Hyperparameters hyperparameters;
  std::optional<Tokenizer> tokenizer;
  std::optional<Adapter> adapter;
  LayerGrid grid;
  /// For each tensor; null where its family does not say.
  std::vector<std::shared_ptr<const ExpectedShape>> expectedShapes;
  /// Into the tensors.
  std::optional<int> embedding;
  std::optional<int> output;
  std::vector<ByteRun> layout;
  /// "Model: llama, 30 layers, 135 M parameters, 6.17 bits a weight"
  std::string identity;
  /// The checkpoint's own come first.
  std::vector<Finding> findings;

  const TensorInfo& tensor(int number) const { return checkpoint->tensor(number); }
};

Examination examine(std::shared_ptr<const Checkpoint> checkpoint, const Work& work = {});

}  // namespace loupe
