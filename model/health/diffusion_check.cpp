#include <algorithm>

#include "model/health/checks.h"
#include "model/health/codes.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

void reportMismatch(Examination& examined, const char* key, std::string message) {
  examined.findings.push_back({.code = codes::kMetadataMismatch.because(std::string_view(key)),
                               .message = std::move(message),
                               .key = key});
}

void checkStatedRank(Examination& examined, const Adapter& adapter) {
  const auto stated = parseNumber<int64_t>(statedText(*examined.checkpoint, "ss_network_dim"));
  // kohya's arguments can give each block a rank of its own.
  if (!stated || containsAny(statedText(*examined.checkpoint, "ss_network_args"), "_dim")) return;
  const auto hasRank = [](const Adapter::Target& target) { return target.rank > 0; };
  if (std::ranges::any_of(adapter.targets, hasRank) &&
      std::ranges::count(adapter.targets, *stated, &Adapter::Target::rank) == 0)
    reportMismatch(examined, "ss_network_dim",
                   fmt::format("ss_network_dim is {}, but no target has that rank; they have {}", *stated,
                               adapter.settingsText()));
}

}  // namespace

void checkStatedFacts(Examination& examined, const Lineage& lineage) {
  if (examined.adapter) checkStatedRank(examined, *examined.adapter);
  // A VAE's metadata names the model that it came with, which is one of several that it serves.
  if (lineage.matches.empty() || (examined.diffusion && !examined.diffusion->main().isDenoiser())) return;
  for (const char* key : {"ss_base_model_version", "modelspec.architecture", "general.architecture"}) {
    const std::string_view words = statedText(*examined.checkpoint, key);
    const auto stated = words.empty() ? std::nullopt : familyCalled(words);
    if (stated && !lineage.overlaps({{*stated}}))
      reportMismatch(examined, key,
                     fmt::format("{} is '{}', which means {}, but the shapes are those of {}", key,
                                 printable(words, 100), stated->title, lineage.title()));
  }
}

void checkComponents(Examination& examined, const Work& work) {
  const Pipeline pipeline = examined.checkpoint->pipeline.value_or(Pipeline());
  for (const auto& [name, path] : pipeline.components) {
    if (path.empty()) continue;
    const Examination alone =
        examine(openModel(path, work.withoutProgress(), examined.model->repository()), work);
    // Those of its headers and side files are the pipeline's already.
    const size_t known = alone.model->findingsOf(*alone.checkpoint).size();
    for (const Finding& finding : std::span(alone.findings).subspan(std::min(known, alone.findings.size()))) {
      examined.findings.push_back(
          {finding.code,
           finding.tensor ? finding.message : fmt::format("in {}, {}", printable(name, 100), finding.message),
           finding.tensor ? std::optional(fmt::format("{}.{}", name, *finding.tensor)) : std::nullopt});
    }
  }
}

}  // namespace loupe
