#pragma once

#include "model/base/tensor/checkpoint.h"
#include "model/meaning/diffusion/lineage.h"
#include "model/meaning/diffusion/places.h"
#include "model/meaning/side_files/side_files.h"

namespace loupe {

/// A LoRA or one of its relatives, in any dialect that docs/packed.md lists.
struct Adapter {
  enum class Kind : uint8_t { Lora, Loha, Lokr, Difference, BiasDifference };

  /// A weight of the base model, and what its update is made of.
  struct Target {
    std::string module;  ///< as the adapter names it
    Kind kind = Kind::Lora;
    /// Where it is in a diffusion model. Empty for another model.
    Place place;
    std::optional<TensorId> down;      ///< A, of [rank, inputs]
    std::optional<TensorId> up;        ///< B, of [outputs, rank]
    std::optional<TensorId> diagonal;  ///< AdaLoRA's or KaSA's, which stands between B and A
    /// Any other factors, by their last word: "lora_mid", "hada_w1_a", "diff".
    std::map<std::string, TensorId, std::less<>> factors;
    /// DoRA's. It is set only if the rescaling is all that the caveat speaks of.
    std::optional<TensorId> magnitude;
    int64_t rank = 0;
    std::optional<double> alpha;
    /// Of the update, in PyTorch's order. Empty if the factors do not fit each other. LoHa and LoKr mostly
    /// keep a convolution's inputs and kernel in one axis.
    Shape shape;
    /// An embedding's update is stored with the tokens last.
    bool isEmbedding = false;
    /// 1 for a stack of experts, whose factors multiply one by one.
    size_t stackAxes = 0;
    /// Of B x A. Nothing if the files do not tell.
    std::optional<double> scale;
    /// Why adding the update to the base is not all that a merge does: "before DoRA's rescaling".
    std::string caveat;
    /// Why the update is not computed, where there is more to it than is known here.
    std::string obstacle;
    /// Then not even the factors' shapes can be judged.
    bool isUnknownVariant = false;
    /// Whether the factors are of a parameter that stacks several experts, which a base may store one by one.
    bool isOfStackedParameter = false;
    /// Among the extras, if it can be computed. A plain difference is its own update.
    std::optional<TensorId> update;

    bool isPlainLora() const { return kind == Kind::Lora && factors.empty(); }
    bool isDifference() const { return kind >= Kind::Difference; }
    TensorIds allFactors() const;
    TensorId anyFactor() const { return allFactors().front(); }
    /// ".weight" or ".bias"
    std::string_view ending() const { return kind == Kind::BiasDifference ? ".bias" : ".weight"; }
    /// As the base names it, but for wrappers.
    std::string weightName() const;
  };

  enum class Scheme : uint8_t { Peft, Kohya, Mlx, Gguf };

  Scheme scheme = Scheme::Peft;
  std::vector<Target> targets;
  /// The tensors that PEFT saved whole, such as a trained head, by the name that the base has for each.
  std::map<std::string, TensorId> replacements;
  /// The base's tensors that it changes in some way that is not followed here, and by which of its own.
  std::map<std::string, TensorId> otherChanges;
  /// What adapter_config.json says of every target.
  std::optional<int64_t> statedRank;

  /// Set if it is for a diffusion model.
  std::optional<Lineage> base;

  /// "LoRA", "LoHa" or "LoKr", as most of its targets are.
  std::string_view title() const;
  /// "192 LoRA, 72 LoCon, with DoRA"
  std::string kindsText() const;
  /// "rank 8 to 16, alpha 32"
  std::string settingsText() const;
};

/// Nothing if no tensor is named as a factor. Reads kohya's alphas, which are tensors of one value.
std::optional<Adapter> readAdapter(const Checkpoint& checkpoint, const SideFiles& files);

bool isLoraFactor(std::string_view name);
/// Of a LoRA or any of its relatives.
bool isFactor(std::string_view name);

/// Whether a tensor may be the factor that starts at zero, so that an untrained adapter changes nothing.
bool startsAtZero(std::string_view name);

}  // namespace loupe
