#pragma once

#include "model/base/tensor/checkpoint.h"
#include "model/meaning/side_files/side_files.h"

namespace loupe {

/// Stored tensors that together stand for one weight.
struct PackedWeight {
  /// A quantisation setting that its tensors do not bear out.
  struct Contradiction {
    /// As `sideKey` names it.
    std::string key;
    std::string text;
  };

  std::string name;
  Shape shape;
  /// Its parts are ids of the stored tensors. It cannot be opened if there is an obstacle.
  Recipe recipe;
  /// Why it is not decoded, if it is not.
  std::string obstacle;
  std::optional<Contradiction> contradiction;
};

/// From names, shapes and config.json. It also reads the few small tensors that hold a scheme's settings.
std::vector<PackedWeight> findPackedWeights(const Checkpoint& stored, const SideFiles& files);
/// The same, one at a time. Together they take as much memory as the list of all tensors.
void forEachPackedWeight(const Checkpoint& stored, const SideFiles& files,
                         const std::function<void(PackedWeight)>& visit);

/// Whether a weight of this name is stored as [inputs, outputs] in its model, as GPT-2's are.
bool isConv1dWeight(const std::string& name, const SideFiles& files);

/// Leaves the stored tensors as they are, with a caveat and a `packed` note for each that holds codes.
/// Returns whether any does.
bool notePackedCodes(Checkpoint& stored, const SideFiles& files);

/// A weight that can be decoded, as one tensor. The ids of its parts are those of `stored`.
TensorInfo wholeOf(const PackedWeight& weight, const Checkpoint& stored);

/// A copy in which each weight that can be decoded stands in place of its parts.
Checkpoint withWeightsUnpacked(CheckpointPtr source, std::span<const PackedWeight> weights);

/// A `packed` note for each weight that has been unpacked.
std::vector<Finding> notesOnDecodedWeights(const Checkpoint& model);

}  // namespace loupe
