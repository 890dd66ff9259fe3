#pragma once

#include "model/packing/packed_weights.h"

namespace loupe {

/// The model as its users think of it: each packed weight that can be decoded stands in place of its parts,
/// and a LoRA's updates are among the extras. With neither, it is the same checkpoint. Do not call it on the
/// UI thread.
std::shared_ptr<const Checkpoint> unpacked(std::shared_ptr<const Checkpoint> stored);

/// Leaves the stored tensors as they are, with a caveat and a `packed` note for each that holds codes.
void notePackedCodes(Checkpoint& stored);

/// A `packed` note for each weight that `unpacked` has decoded.
std::vector<Finding> notesOnDecodedWeights(const Checkpoint& model);

}  // namespace loupe
