#pragma once

#include "model/side_files/side_files.h"
#include "model/tensor/checkpoint.h"

namespace loupe {

/// A LoRA adapter, in PEFT's, kohya's, MLX's or GGUF's names.
struct Adapter {
  /// A weight of the base model, and the two factors of its update.
  struct Target {
    std::string module;                ///< as the adapter names it
    std::optional<TensorId> down;      ///< A, of [rank, inputs]
    std::optional<TensorId> up;        ///< B, of [outputs, rank]
    std::optional<TensorId> diagonal;  ///< AdaLoRA's or KaSA's, which stands between B and A
    int64_t rank = 0;
    std::optional<double> alpha;
    /// Of the update, in PyTorch's order. Empty if the factors do not fit each other.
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
    /// Among the extras, if it can be computed.
    std::optional<TensorId> update;

    TensorId anyFactor() const { return down.value_or(up.value_or(TensorId())); }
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

  /// "rank 8 to 16, alpha 32"
  std::string settingsText() const;
};

/// Nothing if no tensor is named as a LoRA's factor. Reads kohya's alphas, which are tensors of one value.
std::optional<Adapter> readAdapter(const Checkpoint& checkpoint, const SideFiles& files);

bool isLoraFactor(std::string_view name);

/// Whether a tensor is the factor that starts at zero, so that an untrained adapter changes nothing.
bool startsAtZero(std::string_view name);

/// Adds scale x B x A to the extras, for each target whose factors fit each other.
void addUpdates(Adapter& adapter, Checkpoint& checkpoint);

}  // namespace loupe
