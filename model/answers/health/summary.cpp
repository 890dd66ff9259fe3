#include "model/answers/health/summary.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

std::optional<int64_t> statedSize(const Examination& examined, std::string_view name, int layer = 0) {
  const auto size = examined.settings.family().sizes.find(name, layer);
  return size && size->number >= 1 && size->number < 1e9 ? std::optional(static_cast<int64_t>(size->number))
                                                         : std::nullopt;
}

/// llama-quantize takes a type with short blocks for rows that the long ones do not divide.
std::string fallbackIn(const Checkpoint& checkpoint, const std::string& mix) {
  constexpr int64_t kLongBlock = 256;
  if (mix.find("_K") == std::string::npos && (!mix.starts_with("IQ") || mix == "IQ4_NL")) return {};
  std::map<std::pair<DType, int64_t>, int64_t> bytes;
  int64_t all = 0;
  for (const TensorInfo& tensor : checkpoint.tensors) {
    all += tensor.bytes;
    if (traitsOf(tensor.dtype).hasBlocks() && !tensor.shape.empty() && tensor.shape.back() % kLongBlock != 0)
      bytes[{tensor.dtype, tensor.shape.back()}] += tensor.bytes;
  }
  if (bytes.empty() || all == 0) return {};
  const auto& [kind, size] =
      *std::ranges::max_element(bytes, {}, [](const auto& each) { return each.second; });
  return fmt::format(
      ", but {}% of it is {}: those rows are {} long, and the mix's own types need a multiple of {}",
      rounded(100.0 * size / all, 2), traitsOf(kind.first).name, groupDigits(kind.second), kLongBlock);
}

std::string quantisationOf(const Examination& examined) {
  const Checkpoint& checkpoint = *examined.checkpoint;
  if (const MetadataValue* type = checkpoint.findMetadata("general.file_type")) {
    const std::string mix = meaningOf(checkpoint, "general.file_type", *type);
    return mix + fallbackIn(checkpoint, mix);
  }
  const auto packed = std::ranges::find_if(checkpoint.tensors, &TensorInfo::isPackedWeight);
  return packed == checkpoint.tensors.end()
             ? ""
             : fmt::format("{}; {}", packed->dtypeName(), packed->recipe->description);
}

std::string specialTokensOf(const Tokenizer& tokenizer, const TokenUses& uses) {
  std::vector<std::string> parts;
  for (const auto& [id, labels] : uses.labels) {
    std::vector<std::string> roles = labels;
    std::erase(roles, "in the template");
    if (!roles.empty() && parts.size() < 8)
      parts.push_back(fmt::format("{} ({})", printable(tokenizer.at(id).text, 40), joined(roles, ", ")));
  }
  return parts.empty() ? "none are named" : joined(parts, ", ");
}

/// The layers that have a weight for keys. A hybrid model's other layers may have one named like the fused
/// one.
std::vector<int> attendingLayersOf(const Examination& examined) {
  for (const ModuleKind kind : {ModuleKind::Key, ModuleKind::QueryKeyValue}) {
    const auto isOfKind = [&](const LayerGrid::Row& row) {
      return examined.roles[TensorId(row.cells.begin()->second.front())].kind == kind;
    };
    for (const LayerGrid::Stack& stack : examined.roles.grid().stacks) {
      const auto row = std::ranges::find_if(stack.rows, isOfKind);
      if (row == stack.rows.end() || Tags(stack.prefix).has(Tag::SideTower)) continue;
      std::vector<int> layers;
      layers.reserve(row->cells.size());
      for (const auto& [layer, items] : row->cells) layers.push_back(layer);
      return layers;
    }
  }
  return {};
}

}  // namespace

std::vector<SummaryLine> summaryOf(const Examination& examined) {
  std::vector<SummaryLine> lines;
  if (const auto context = contextLengthOf(examined))
    lines.emplace_back("Context", plural(*context, "token"));
  if (std::string text = quantisationOf(examined); !text.empty())
    lines.emplace_back("Stored as", std::move(text));
  if (const auto& tokenizer = examined.tokenizer) {
    const auto& chat = examined.tokenUses.chatTemplate;
    lines.emplace_back("Special tokens", specialTokensOf(*tokenizer, examined.tokenUses));
    lines.emplace_back(
        "Chat template",
        chat ? fmt::format("{} in {}", plural(std::ssize(chat->text), "byte"), chat->source) : "none");
  }
  return lines;
}

std::vector<SummaryLine> lineageSummaryOf(const Examination& examined) {
  if (!examined.lineage) return {};
  std::vector<SummaryLine> lines;
  const Lineage& lineage = examined.diffusion ? examined.diffusion->main().lineage : *examined.lineage;
  if (!lineage.evidence.empty()) lines.emplace_back("Evidence", joined(lineage.evidence, "; "));
  if (examined.diffusion && !examined.diffusion->main().layout().empty())
    lines.emplace_back("Layout", examined.diffusion->main().layout());
  if (examined.adapter) lines.emplace_back("Updates", examined.adapter->kindsText());
  return lines;
}

std::optional<int64_t> contextLengthOf(const Examination& examined) {
  return statedSize(examined, "context");
}

std::optional<int64_t> cacheBytesPerToken(const Examination& examined) {
  constexpr size_t kMostLayers = 1024;
  const Settings& given = examined.settings;
  const std::vector<int> layers = attendingLayersOf(examined);
  // An encoder keeps no cache, and latent attention keeps another kind.
  if (!given.family().isKnown() || facts("models", "keep no cache").matches(given.modelType()) ||
      statedSize(examined, "kv_rank") || layers.empty() || layers.size() > kMostLayers)
    return std::nullopt;
  double values = 0;
  for (const int layer : layers) {
    const auto heads = statedSize(examined, "kv_heads", layer);
    const auto key = statedSize(examined, "head_size", layer);
    if (!heads || !key) return std::nullopt;
    values += static_cast<double>(*heads * (*key + statedSize(examined, "value_size", layer).value_or(*key)));
  }
  return values < 1e9 ? std::optional(2 * static_cast<int64_t>(values)) : std::nullopt;
}

}  // namespace loupe
