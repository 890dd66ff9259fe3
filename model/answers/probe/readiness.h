#pragma once

#include "model/answers/probe/engines.h"

/// What is asked of models before any engine starts. Each function throws an Error with the cause.
namespace loupe {

/// Whether it is a whole model, on this machine, as it is stored.
void requireRunnable(const Model& model, const Engine& engine);

/// An estimate of what the engine takes. For an engine of the user's, only the weights are known.
int64_t memoryToRun(const Model& model, const Engine& engine, int64_t tokens);
void requireMemory(const Model& model, const Engine& engine, int64_t tokens);

struct ResultBytes {
  int64_t logits = 0;
  int64_t activations = 0;
};

ResultBytes bytesOfResults(const Model& model, int64_t tokens);

/// The most tokens that it was made for, if it says.
std::optional<int64_t> contextOf(const Model& model);

}  // namespace loupe
