#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

constexpr size_t kMostStacksNamed = 4;

enum class Content : uint8_t {
  Vocabulary,
  Metadata,
  Training,
  Adapter,
  Importance,
  Projector,
  Model,
  Activations,
  Tensors
};
constexpr std::array kContentTitles{
    "Vocabulary", "Metadata only", "Training checkpoint", "LoRA adapter", "Importance matrix (imatrix)",
    "Projector",  "Model",         "Activations",         "Tensors"};

bool isOptimizerState(std::string_view name) {
  return Tags(name).has(Tag::OptimizerState);
}

Content kindOf(const Examination& examined) {
  const Checkpoint& checkpoint = *examined.checkpoint;
  const auto* type = std::get_if<std::string>(checkpoint.findMetadata("general.type"));
  const auto anyName = [&](const auto& holds) {
    return std::ranges::any_of(checkpoint.tensors, holds, &TensorInfo::name);
  };
  if (checkpoint.tensors.empty())
    return checkpoint.findMetadata("tokenizer.ggml.tokens") ? Content::Vocabulary : Content::Metadata;
  if (anyName(isOptimizerState)) return Content::Training;
  if (examined.diffusion) return Content::Model;
  if (examined.adapter && std::ranges::count(examined.findings, codes::kUnmergedAdapter, &Finding::code) == 0)
    return Content::Adapter;
  if (type != nullptr && *type == "imatrix") return Content::Importance;
  if (isProjector(checkpoint)) return Content::Projector;
  const auto isWeight = [](std::string_view name) { return Tags(name).has(Tag::Weight); };
  if (!anyName(isWeight) && examined.settings.modelType().empty()) return Content::Tensors;
  // A dump has the names of a model's modules.
  return examined.isDump ? Content::Activations : Content::Model;
}

/// "6 + 6 layers". Empty where the stacks are too many or too unlike for a count to mean much.
std::string layersText(const LayerGrid& grid) {
  std::vector<std::string> counts;
  for (const LayerGrid::Stack& stack : grid.stacks) {
    const auto isModule = [](const LayerGrid::Row& row) { return row.role.find('.') != std::string::npos; };
    if (std::ranges::count_if(stack.rows, isModule) > 2 && stack.layers.size() > 1 &&
        !isOptimizerState(stack.prefix))
      counts.push_back(std::to_string(stack.layers.size()));
  }
  return counts.empty() || counts.size() > kMostStacksNamed ? "" : joined(counts, " + ") + " layers";
}

/// What a model is, as a noun and what may follow it after a colon.
struct Title {
  std::string noun;
  std::string detail;
};

std::string forBase(const Lineage& lineage) {
  if (!lineage.matches.empty()) return " for " + lineage.title();
  return lineage.lookalikes.empty()
             ? " for a base that is not known here"
             : fmt::format(" for a model laid out like {}", listed(lineage.lookalikes, 3, "or"));
}

/// "Diffusion model: SD 1.5 with VAE and text encoder", or "ControlNet for SDXL".
Title titleOfDiffusion(const DiffusionModel& model, bool isPipeline) {
  const Part& main = model.main();
  std::map<std::string, int64_t> counts;
  std::vector<std::string> others;
  for (const Part& part : std::span(model.parts).subspan(1))
    if (!part.role.empty() && counts[nounOfRole(part.role)]++ == 0) others.push_back(nounOfRole(part.role));
  for (std::string& noun : others)
    if (counts[noun] > 1) noun = plural(counts[noun], noun);
  const std::string with = others.empty() ? "" : ", with " + listed(others, 4);
  const std::string description = main.description();
  if (main.role == kDenoiser || isPipeline) {
    const bool isKnown = main.isDenoiser() && !description.empty();
    return {isPipeline ? "Diffusion pipeline" : "Diffusion model",
            (isKnown ? description : "family not known") + with};
  }
  std::string noun = nounOfRole(main.role);
  noun.front() = static_cast<char>(std::toupper(noun.front()));
  if (description.empty()) return {noun + with};
  if (main.isDenoiser() && !main.lineage.matches.empty())
    return {fmt::format("{} for {}{}", noun, description, with)};
  if (main.describesWhatItServes()) return {fmt::format("{} {}{}", noun, description, with)};
  return {noun, description + with};
}

Title titleOf(const Examination& examined, Content kind) {
  if (examined.diffusion && kind != Content::Training)
    return titleOfDiffusion(*examined.diffusion, examined.checkpoint->pipeline.has_value());
  if (kind != Content::Adapter || !examined.adapter) return {kContentTitles[static_cast<size_t>(kind)]};
  return {fmt::format("{} adapter{}", examined.adapter->title(),
                      examined.lineage ? forBase(*examined.lineage) : "")};
}

/// How many layers or targets it has. Empty where that means little.
std::string extentOf(const Examination& examined, Content kind) {
  if (examined.adapter && kind != Content::Model)
    return fmt::format("{}, {}", plural(std::ssize(examined.adapter->targets), "target"),
                       examined.adapter->settingsText());
  return examined.diffusion ? "" : layersText(examined.roles.grid());
}

}  // namespace

std::string identityOf(const Examination& examined) {
  const Content kind = kindOf(examined);
  const Totals totals = examined.checkpoint->totalsOf(examined.checkpoint->allTensors());
  std::vector<std::string> facts{examined.lineage ? "" : printable(examined.settings.modelType(), 60)};
  if (kind == Content::Vocabulary && examined.tokenizer)
    facts.push_back(plural(examined.tokenizer->size, "token"));
  facts.push_back(extentOf(examined, kind));
  if (totals.parameters > 0) {
    // Packed codes and an optimizer's state are values in the file, but not the model's parameters.
    const std::vector<TensorInfo>& tensors = examined.checkpoint->tensors;
    const bool hasCodes =
        !std::ranges::all_of(tensors, &std::string::empty, &TensorInfo::caveat) ||
        (examined.settings.isQuantised() && std::ranges::none_of(tensors, &TensorInfo::isPackedWeight));
    const bool areWeights =
        kind == Content::Model || kind == Content::Projector ? !hasCodes : kind == Content::Adapter;
    facts.push_back(
        fmt::format("{}{}", humanCount(totals.parameters), areWeights ? " parameters" : " stored values"));
    facts.push_back(fmt::format("{}{}", rounded(8.0 * totals.bytes / totals.parameters, 3),
                                areWeights ? " bits a weight" : " bits each"));
  }
  std::erase(facts, "");
  const bool lacksShards =
      std::ranges::count(examined.checkpoint->findings, codes::kMissingShard, &Finding::code) > 0;
  const Title title = titleOf(examined, kind);
  const std::string_view lack = lacksShards ? ", without its missing shards" : "";
  if (!title.detail.empty()) facts.insert(facts.begin(), fmt::format("{}{}", title.detail, lack));
  const std::string heading = fmt::format("{}{}", title.noun, title.detail.empty() ? lack : "");
  return facts.empty() ? heading : fmt::format("{}: {}", heading, joined(facts, ", "));
}

}  // namespace loupe
