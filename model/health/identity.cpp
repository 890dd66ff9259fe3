#include <algorithm>

#include "model/health/checks.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr size_t kMostStacksNamed = 4;

bool isTrainingState(std::string_view name) {
  return containsAny(name, "exp_avg momentum_buffer square_avg optimizer");
}

std::string kindOf(const Examination& model) {
  const Checkpoint& checkpoint = *model.checkpoint;
  const auto* type = std::get_if<std::string>(checkpoint.findMetadata("general.type"));
  const auto anyName = [&](const auto& holds) {
    return std::ranges::any_of(checkpoint.tensors, holds, &TensorInfo::name);
  };
  if (checkpoint.tensors.empty())
    return checkpoint.findMetadata("tokenizer.ggml.tokens") ? "Vocabulary" : "Metadata only";
  if (anyName(isTrainingState)) return "Training checkpoint";
  if (model.adapter) return "LoRA adapter";
  if (type != nullptr && *type == "imatrix") return "Importance matrix";
  if ((type != nullptr && isAmong(*type, "mmproj clip-vision")) ||
      checkpoint.findMetadata("clip.projector_type"))
    return "Projector";
  const auto isWeight = [](std::string_view name) { return containsAny(name, "weight kernel"); };
  return anyName(isWeight) || !model.hyperparameters.modelType().empty() ? "Model" : "Tensors";
}

/// "6 + 6 layers". Empty where the stacks are too many or too unlike for a count to mean much.
std::string layersText(const LayerGrid& grid) {
  std::vector<std::string> counts;
  for (const LayerGrid::Stack& stack : grid.stacks) {
    const auto isModule = [](const LayerGrid::Row& row) { return row.role.find('.') != std::string::npos; };
    if (std::ranges::count_if(stack.rows, isModule) > 2 && stack.layers.size() > 1 &&
        !isTrainingState(stack.prefix))
      counts.push_back(std::to_string(stack.layers.size()));
  }
  return counts.empty() || counts.size() > kMostStacksNamed ? "" : joined(counts, " + ") + " layers";
}

}  // namespace

std::string identityOf(const Examination& model) {
  const std::string kind = kindOf(model);
  const Totals totals = model.checkpoint->totalsOf(model.checkpoint->allTensors());
  std::vector<std::string> facts{printable(model.hyperparameters.modelType(), 60)};
  if (kind == "Vocabulary" && model.tokenizer) facts.push_back(plural(model.tokenizer->size, "token"));
  facts.push_back(model.adapter ? fmt::format("{}, {}", plural(std::ssize(model.adapter->targets), "target"),
                                              model.adapter->settingsText())
                                : layersText(model.grid));
  if (totals.parameters > 0) {
    // Packed codes and an optimizer's state are values in the file, but not the model's parameters.
    const std::vector<TensorInfo>& tensors = model.checkpoint->tensors;
    const bool hasCodes =
        !std::ranges::all_of(tensors, &std::string::empty, &TensorInfo::caveat) ||
        (model.hyperparameters.isQuantised() && std::ranges::none_of(tensors, &TensorInfo::isPackedWeight));
    const bool areWeights = isAmong(kind, "Model Projector") ? !hasCodes : kind == "LoRA adapter";
    facts.push_back(
        fmt::format("{}{}", humanCount(totals.parameters), areWeights ? " parameters" : " stored values"));
    facts.push_back(fmt::format("{}{}", rounded(8.0 * totals.bytes / totals.parameters, 3),
                                areWeights ? " bits a weight" : " bits each"));
  }
  std::erase(facts, "");
  const bool lacksShards =
      std::ranges::count(model.checkpoint->findings, codes::kMissingShard, &Finding::code) > 0;
  return fmt::format("{}{}{}{}", kind, lacksShards ? ", without its missing shards" : "",
                     facts.empty() ? "" : ": ", joined(facts, ", "));
}

}  // namespace loupe
