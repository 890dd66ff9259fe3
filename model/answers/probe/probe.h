#pragma once

#include "model/answers/probe/model_run.h"
#include "model/answers/prompts/prompt.h"
#include "model/base/io/child_process.h"

namespace loupe {

struct ProbeRequest {
  /// The first is the reference.
  std::vector<ModelPtr> models;
  /// Without it or ids there is a built-in passage.
  std::optional<PromptInput> input;
  TokenIds ids;
  /// Runs all but the reference, in place of their usual ones.
  std::optional<Engine> engine;
  /// Where the activations and the logits stay, in a new folder for each model.
  std::optional<Path> keep;

  /// One for each model.
  std::vector<Engine> engines() const;
};

/// Several models, each run on the same tokens and set against the first.
struct Probe {
  TokenIds ids;
  /// How many more the input had than the shortest context holds.
  int64_t tokensLeftOut = 0;
  /// The model whose tokenizer gave the ids, or else could name them. It may be null.
  ModelPtr tokenizer;
  std::vector<ModelRun> runs;
  /// The activations last as long as this.
  std::shared_ptr<const ScratchFolder> scratch;

  /// Empty unless the input was cut.
  std::string cutText() const;
};

/// Throws an Error that names a model if it cannot be run at all, before any engine starts. What an engine
/// refuses is a result.
Probe probeModels(const ProbeRequest& request, const Work& work);

}  // namespace loupe
