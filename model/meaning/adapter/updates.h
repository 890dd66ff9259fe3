#pragma once

#include "model/meaning/adapter/adapter.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// How an update follows from factors that are more than a LoRA's two.
struct Formula {
  Shape shape;
  /// 0 if nothing in it is a product of low rank.
  int64_t rank = 0;
  std::string text;
  std::function<TensorPtr(float scale)> open;
};

/// Nothing if a factor is absent, or they do not fit each other.
std::optional<Formula> formulaOf(const Adapter::Target& target, const Checkpoint& checkpoint);

/// Adds an update to the extras for each target whose factors fit each other.
void addUpdates(Adapter& adapter, Checkpoint& checkpoint);

}  // namespace loupe
