#pragma once

#include "model/meaning/packing/packed_weights.h"

/// What else differs between a quantised model and the dense one that it stands for, besides the weights.
namespace loupe {

bool hasQuantisedModulesOfPyTorch(const Checkpoint& stored);

/// The names of the tensors that only a loader of quantised weights reads: its markers, and the scales by
/// which it rounds activations and the KV cache.
std::set<std::string> namesForQuantisedLoader(const Checkpoint& stored, std::span<const PackedWeight> weights,
                                              const SideFiles& files);

/// Throws an Error if the quantised model computes a step that no dense model has.
void requireDenseEquivalent(const Checkpoint& stored, const SideFiles& files);

/// The name that the float module has for a tensor of one that PyTorch quantised. Any other stays as it is.
std::string nameInFloatModule(const std::string& name);

}  // namespace loupe
