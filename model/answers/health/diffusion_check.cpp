#include <algorithm>

#include "model/answers/health/checks.h"
#include "model/answers/health/codes.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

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

/// Sets one part against what its family's file says of a whole one.
class PartCheck {
public:
  PartCheck(Examination& examined, const Part& part)
      : examined_(examined), part_(part), signature_(part.family->signature) {
    for (const TensorId id : part.tensors)
      for (const Renaming& renaming :
           inDiffusersNames(part.family.get(), part.innerNameOf(examined.tensor(id).name)))
        modules_.emplace_back(withoutWeightEnding(renaming.target), &examined.tensor(id));
  }

  void findAbsentModules() {
    for (const SignatureLine* each : signature_.all(SignatureLine::Kind::Whole))
      if (std::ranges::none_of(modules_, [&](const auto& module) { return each->matches(module.first); }))
        examined_.findings.push_back(
            {codes::kMissingTensor, fmt::format("the denoiser lacks its {}", each->label)});
  }

  void countBlocks() {
    const auto& matches = part_.lineage.matches;
    if (matches.size() != 1 || matches.front().releases.size() != 1) return;
    const Release& release =
        *std::ranges::find(signature_.releases, matches.front().releases.front(), &Release::title);
    for (const SignatureLine* each : signature_.all(SignatureLine::Kind::Below)) {
      int64_t blocks = 0;
      for (const auto& [name, tensor] : modules_)
        blocks = std::max<int64_t>(blocks, each->numberIn(name).value_or(-1) + int64_t{1});
      const int64_t usual = release.sizeOf(each->label).value_or(0);
      // Pruning takes many away, and an accident few.
      if (blocks < usual)
        examined_.findings.push_back(
            {blocks + 2 < usual ? codes::kLayersDiffer : codes::kMissingTensor,
             fmt::format(
                 "a stack of the denoiser has {}, where {} has {}; unless it was pruned, the others are lost",
                 plural(blocks, "block"), Lineage{matches}.title(), usual)});
    }
  }

  void checkConfig(const JsonTree& config) {
    Release stated;
    for (const JsonTree& setting : config.items)
      if (const auto size = statedWhole(setting.value)) stated.sizes[setting.key] = *size;
    for (const SignatureLine* each : signature_.all(SignatureLine::Kind::Configured)) {
      std::vector<std::string> keys = each->axes;
      std::erase(keys, "-");
      for (const auto& [name, tensor] : modules_)
        if (each->matches(name) && !isPackedCodes(*tensor) && !each->allows(tensor->shape, stated))
          examined_.findings.push_back(
              {codes::kConfigMismatch,
               fmt::format("its shape is {}, which does not go with {} in config.json",
                           bracketed(tensor->shape), listed(keys, 2)),
               tensor->name});
    }
  }

private:
  Examination& examined_;
  const Part& part_;
  const Signature& signature_;
  /// The weights of the denoiser's modules, under the names that diffusers gives them.
  std::vector<std::pair<std::string, const TensorInfo*>> modules_;
};

}  // namespace

void checkParts(Examination& examined, const DiffusionModel& model) {
  const Checkpoint& checkpoint = *examined.checkpoint;
  const Lineage& main = model.main().lineage;
  for (const Part& part : model.parts) {
    if (!part.family) continue;
    if (std::string fault = layoutFaultOf(part, model, checkpoint); !fault.empty())
      examined.findings.push_back({codes::kWrongLayout, std::move(fault)});
    if (part.role == "vae" && !part.lineage.matches.empty() && !main.matches.empty() &&
        !part.lineage.overlaps(main))
      examined.findings.push_back(
          {codes::kPartsDisagree, fmt::format("the VAE is {}, but the {} is {}", part.description(),
                                              nounOfRole(model.main().role), main.title())});
    // Its components are examined one by one.
    if (checkpoint.pipeline && !checkpoint.edited) continue;
    PartCheck check(examined, part);
    const JsonTree& config = examined.model->sideFiles().settings("config.json");
    if (model.parts.size() == 1 && !part.isOriginal && !config["_class_name"].text().empty())
      check.checkConfig(config);
    if (part.role != kDenoiser || isIncomplete(checkpoint)) continue;
    check.findAbsentModules();
    check.countBlocks();
  }
}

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
    if (!alone.model->sideFiles().read("config.json", [](std::string_view /*text*/) {}))
      examined.findings.push_back(
          {codes::kBadSideFile,
           fmt::format("{} has no config.json, so diffusers cannot load it", printable(name, 100))});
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
