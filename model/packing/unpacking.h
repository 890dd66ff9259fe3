#pragma once

#include "model/packing/packed_weights.h"

namespace loupe {

/// Leaves the stored tensors as they are, with a caveat and a `packed` note for each that holds codes.
void notePackedCodes(Checkpoint& stored, std::span<const PackedWeight> weights);

/// A copy in which each weight that can be decoded stands in place of its parts.
Checkpoint withWeightsUnpacked(CheckpointPtr source, std::span<const PackedWeight> weights);

/// A `packed` note for each weight that has been unpacked.
std::vector<Finding> notesOnDecodedWeights(const Checkpoint& model);

}  // namespace loupe
