#pragma once

#include "model/meaning/families/family.h"

/// Tells the family of a diffusion model's part, or of an adapter's base, from names and shapes alone.
namespace loupe {

struct Lineage {
  struct Match {
    std::string family;  ///< as JSON spells it
    std::string title;
    /// The published releases whose sizes the model has.
    std::vector<std::string> releases;
  };

  /// The families that it may belong to.
  std::vector<Match> matches;
  /// With no match, the titles of those that have its names but other sizes.
  std::vector<std::string> lookalikes;
  /// Such as "inpainting".
  std::vector<std::string> variants;
  std::vector<std::string> evidence;

  /// Nothing unless there is just one match.
  std::optional<std::string> family() const;
  /// "Wan 14B (image-to-video)", or "SD 1.5 or SD 2". Empty with no match.
  std::string title() const;
  /// Whether one model could be of both.
  bool overlaps(const Lineage& other) const;
};

/// A weight, or the update of one.
struct NamedShape {
  /// The name as the file has it, to quote as evidence.
  std::string_view stored;
  /// Without its part's prefix.
  std::string name;
  Shape shape;
  /// For an adapter's target outside the denoiser: the prefix that says where it is.
  std::string outside;
};

struct Recognition {
  /// Its rules lead from the original names to those of diffusers. Null if no file knows the names.
  std::shared_ptr<const Family> family;
  std::string role;
  /// Whether it has the names that those rules change.
  bool isOriginal = false;
  Lineage lineage;
};

/// Whether it is worth asking. It is quick, even for many names.
bool hasDiffusionClue(std::span<const TensorInfo> tensors);
Recognition recognisePart(std::span<const NamedShape> tensors);
Lineage recogniseBase(std::span<const NamedShape> updates);

/// The family that metadata means by such words as "stable-diffusion-xl-v1-base/lora".
std::optional<Lineage::Match> familyCalled(std::string_view words);

/// Where the family's rules send a name, or else the name itself. The family may be null.
std::vector<Renaming> inDiffusersNames(const Family* family, std::string_view name);

}  // namespace loupe
