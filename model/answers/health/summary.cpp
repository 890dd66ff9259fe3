#include "model/answers/health/summary.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {
namespace {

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

}  // namespace

std::vector<SummaryLine> summaryOf(const Examination& examined) {
  std::vector<SummaryLine> lines;
  const auto context = examined.settings.family().sizes.find("context");
  if (context && context->number >= 1 && context->number < 1e9)
    lines.emplace_back("Context", plural(static_cast<int64_t>(context->number), "token"));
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

}  // namespace loupe
