#pragma once

#include "model/meaning/diffusion/lineage.h"
#include "model/meaning/diffusion/places.h"

namespace loupe {

/// A denoiser, a VAE, a text encoder or the like within a checkpoint.
struct Part : Recognition {
  /// What its names start with. The part with none has all that the others leave.
  std::string prefix;
  std::string slot;
  TensorIds tensors;

  /// "original", "diffusers", or empty if there is no telling.
  std::string_view layout() const;
  /// "SD 1.5", "CLIP ViT-L" or "for SD3, Flux.1 or Z-Image". Empty if nothing is known.
  std::string description() const;
  /// Whether that names the families that it goes with, as a VAE's does, and not its own.
  bool describesWhatItServes() const;
  /// The name must be one of its own.
  std::string_view innerNameOf(std::string_view name) const { return innerName(name.substr(prefix.size())); }
  bool isDenoiser() const { return role == kDenoiser || role == "controlnet"; }
};

/// A diffusion model, or a part of one that is kept in a file of its own.
struct DiffusionModel {
  /// The one that says what the whole is comes first.
  std::vector<Part> parts;

  const Part& main() const { return parts.front(); }
  /// That of its main part. A text encoder alone goes with no family in particular.
  Lineage lineage() const { return main().role == kTextEncoder ? Lineage() : main().lineage; }
  /// The part that a tensor of that name belongs to, or null.
  const Part* partOf(std::string_view name) const;
};

/// Nothing unless the checkpoint is a diffusion model.
std::optional<DiffusionModel> readDiffusionModel(const Checkpoint& checkpoint);

/// Says so if the part has the names of one layout in the other's kind of checkpoint. Empty if it has not.
std::string layoutFaultOf(const Part& part, const DiffusionModel& model, const Checkpoint& checkpoint);
/// Printable, the one with the most bytes first.
std::vector<std::string> dtypesOf(const Part& part, const Checkpoint& checkpoint);

/// Those that leave just this part, named as a file of its own has it.
Edits editsToExtract(const DiffusionModel& model, const Part& part);
Edits editsToDrop(const Part& part);

}  // namespace loupe
