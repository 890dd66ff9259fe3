#pragma once

#include "model/answers/health/byte_layout.h"
#include "model/answers/health/named_base.h"
#include "model/base/work/work.h"
#include "model/meaning/adapter/block_grid.h"
#include "model/meaning/diffusion/trainer_record.h"
#include "model/meaning/families/expected_shapes.h"
#include "model/meaning/open/model.h"
#include "model/meaning/tokenizer/token_uses.h"

namespace loupe {

/// All that follows from a model's headers and side files, with no weight read.
struct Examination {
  ModelPtr model;
  /// These parts of it have been read, so the UI thread may use them.
  CheckpointPtr checkpoint = model->unpacked();
  const Settings& settings = model->settings();
  const Roles& roles = model->roles();
  const std::optional<Tokenizer>& tokenizer = model->tokenizer();
  const std::optional<Adapter>& adapter = model->adapter();
  const std::optional<DiffusionModel>& diffusion = model->diffusion();

  /// Whether it is taken for a dump of activations, of which nothing is expected that holds for weights.
  bool isDump = false;
  TokenUses tokenUses;
  std::optional<NamedBase> namedBase;
  /// Set for a diffusion model or its adapter.
  std::optional<Lineage> lineage;
  TrainerRecord record;
  /// The blocks that an adapter for a diffusion model changes.
  BlockGrid blocks;
  /// For each tensor; null where its family does not say.
  PerTensor<std::shared_ptr<const ExpectedShape>> expectedShapes;

  std::optional<TensorId> embedding;
  std::optional<TensorId> output;
  std::vector<ByteRun> layout;
  /// "Model: llama, 30 layers, 135 M parameters, 6.17 bits a weight"
  std::string identity;
  /// The checkpoint's own come first.
  std::vector<Finding> findings;

  const TensorInfo& tensor(TensorId id) const { return checkpoint->tensor(id); }
};

Examination examine(ModelPtr model, const Work& work = {});

}  // namespace loupe
