#pragma once

#include "model/meaning/families/family.h"

/// Where a name belongs in a diffusion model, by resources/families/parts/diffusion.map.
namespace loupe {

inline constexpr std::string_view kDenoiser = "denoiser";
inline constexpr std::string_view kTextEncoder = "text_encoder";

struct Place {
  /// The start of the name that tells its part, with its last dot. Empty if nothing does.
  std::string prefix;
  /// Such as "vae" or "text_encoder_2".
  std::string slot;
  /// The rest, without wrappers.
  std::string inner;
};

const Family& diffusionConventions();

Place placeOf(std::string_view name);
/// The name that a tensor has within its part. `rest` is what follows the part's prefix.
std::string_view innerName(std::string_view rest);
/// The slot without its number.
std::string_view roleOfSlot(std::string_view slot);
/// As it stands within a sentence: "text encoder", "VAE".
std::string nounOfRole(std::string_view role);

/// Puts back the dots for which kohya writes underscores, and leaves any other name alone. The length stays.
std::string dotted(std::string_view name);

}  // namespace loupe
