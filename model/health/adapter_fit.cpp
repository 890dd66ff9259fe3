#include "model/health/adapter_fit.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "model/families/names.h"
#include "model/health/checks.h"
#include "model/health/codes.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

using Status = AdapterFit::Status;

/// With underscores for dots, as kohya writes them.
constexpr std::string_view kWrappers =
    "base_model_ state_dict_ module_ model_ _orig_mod_ language_model_ gpt_neox_ bert_ roberta_ lora_unet_ "
    "lora_transformer_ lora_te_ lora_te1_ lora_te2_ lora_te3_ unet_ diffusion_model_ text_encoder_2_ "
    "text_encoder_ "
    "cond_stage_model_ conditioner_embedders_0_ transformer_";
constexpr std::string_view kTextEncoders =
    "lora_te_ lora_te1_ lora_te2_ lora_te3_ text_encoder_2. text_encoder.";

struct Scheme {
  std::string_view title;
  std::string_view marks;
  bool isOfDiffusion = true;
};

constexpr auto kSchemes = std::to_array<Scheme>({
    {"diffusers' U-Net names", "down_blocks up_blocks mid_block"},
    {"the original Stable Diffusion names", "input_blocks output_blocks middle_block"},
    {"diffusers' transformer names", "single_transformer_blocks add_k_proj"},
    {"the original Flux or SD3 names", "double_blocks single_blocks joint_blocks"},
    {"GGUF names", "blk.", false},
    {"Hugging Face names", "self_attn attention. .attn. .mlp. .mixer.", false},
});

/// The same for a module's name in any of the wrappers, with dots or with underscores.
std::string keyOf(std::string_view module) {
  static const auto kPrefixes = split(kWrappers, ' ');
  std::string key(module);
  std::ranges::replace(key, '.', '_');
  std::string_view rest = key;
  while (true) {
    const auto prefix =
        std::ranges::find_if(kPrefixes, [&](std::string_view each) { return rest.starts_with(each); });
    if (prefix == kPrefixes.end()) return std::string(rest);
    rest.remove_prefix(prefix->size());
  }
}

std::string_view partOf(std::string_view module) {
  for (const std::string_view prefix : split(kTextEncoders, ' '))
    if (module.starts_with(prefix)) return prefix;
  return {};
}

const Scheme* schemeOf(const std::vector<std::string_view>& names) {
  const auto* scheme = std::ranges::find_if(kSchemes, [&](const Scheme& each) {
    return std::ranges::any_of(names, [&](std::string_view name) { return containsAny(name, each.marks); });
  });
  return scheme == kSchemes.end() ? nullptr : scheme;
}

/// Finds a module among the base's weights, through GGUF's names if just one side has those.
class BaseWeights {
public:
  BaseWeights(const Model& adapter, const Model& base) {
    const bool baseIsGguf = base.stored()->isGguf();
    if (baseIsGguf != adapter.stored()->isGguf())
      (baseIsGguf ? adapterNames_ : baseNames_) = withUsualNames((baseIsGguf ? base : adapter).family());
    for (const TensorInfo& tensor : base.unpacked()->tensors) add(tensor);
  }

  AdapterFit::Match match(const Adapter::Target& target) const {
    std::string_view module = target.module;
    if (module.starts_with("base_model.")) module.remove_prefix(std::string_view("base_model.").size());
    const auto renamed = adapterNames_.firstRenaming(fmt::format("{}.weight", unwrapped(module)));
    auto found =
        weights_.find(keyOf(renamed ? renamed->target.substr(0, renamed->target.rfind('.')) : target.module));
    if (found == weights_.end() && isOutputHead(fmt::format("{}.weight", module)))
      found = weights_.find(embeddingKey_);
    if (found == weights_.end()) return {};

    const auto& [tensor, stacked] = found->second;
    Shape shape = tensor->shape;
    if (renamed && shape.size() == 3 && target.shape.size() == 2) shape.erase(shape.begin());
    if (isConv1dModule(tensor->name) && reversed(shape) == target.shape) shape = target.shape;
    const Shape update = stacked && target.shape.size() == 3
                             ? Shape(target.shape.begin() + 1, target.shape.end())
                             : target.shape;
    if (isPackedCodes(*tensor) || update.empty()) return {Status::Unchecked, tensor->name};
    return {withoutOnes(shape) == withoutOnes(update) ? Status::Fits : Status::WrongShape, tensor->name,
            shape, tensor};
  }

private:
  struct Weight {
    const TensorInfo* tensor;
    bool isOneOfStack;
  };

  void add(const TensorInfo& tensor) {
    const size_t dot = tensor.name.rfind('.');
    if (dot == std::string::npos || !isAmong(tensor.name.substr(dot + 1), "weight qweight weight_packed"))
      return;
    const std::string module = tensor.name.substr(0, dot);
    const auto renamed = baseNames_.firstRenaming(fmt::format("{}.weight", unwrapped(module)));
    const std::string key = keyOf(renamed ? renamed->target.substr(0, renamed->target.rfind('.')) : module);
    weights_.try_emplace(
        key, Weight{&tensor, renamed && std::ranges::any_of(renamed->transforms, &Transform::takesPiece)});
    if (isTokenEmbedding(tensor.name)) embeddingKey_ = key;
  }

  Family adapterNames_;
  Family baseNames_;
  std::unordered_map<std::string, Weight> weights_;
  /// A tied output has no weight of its own.
  std::string embeddingKey_;
};

/// The targets of one part of a pipeline, such as its U-Net.
struct Part {
  std::vector<size_t> targets;
  std::vector<std::string_view> modules;
  bool anyFits = false;
  bool anyUnmatched = false;
};

/// Says why none or only some of a part's targets could be looked for, if the names are the reason.
std::optional<std::string> translationGap(const Part& part, const Checkpoint& adapter,
                                          const Checkpoint& base) {
  std::vector<std::string_view> baseNames(base.tensors.size());
  std::ranges::transform(base.tensors, baseNames.begin(), &TensorInfo::name);
  const Scheme* ours = schemeOf(part.modules);
  const Scheme* theirs = schemeOf(baseNames);
  if (!part.anyUnmatched || !ours || !theirs || ours == theirs) return std::nullopt;

  const Checkpoint& named = base.isGguf() ? base : adapter;
  if (ours->isOfDiffusion != theirs->isOfDiffusion || (named.isGguf() && familyOf(&named, nullptr).isKnown()))
    return std::nullopt;
  return fmt::format(
      "the adapter has {} and the base has {}, and there is no translation between them for this model",
      ours->title, theirs->title);
}

/// Gives one finding for a part that cannot be checked, in place of one for each of its targets.
void markUncheckableParts(AdapterFit& fit, const Adapter& adapter, const Checkpoint& own,
                          const Checkpoint& base) {
  std::map<std::string_view, Part> parts;
  for (size_t number = 0; number < fit.matches.size(); ++number) {
    Part& part = parts[partOf(adapter.targets[number].module)];
    part.targets.push_back(number);
    part.modules.push_back(adapter.targets[number].module);
    part.anyFits |= fit.matches[number].status == Status::Fits;
    part.anyUnmatched |= fit.matches[number].status == Status::Unmatched;
  }
  std::map<std::string_view, std::optional<std::string>> gaps;
  for (const auto& [prefix, part] : parts)
    gaps[prefix] = prefix.empty() ? translationGap(part, own, base) : std::nullopt;
  const bool baseIsAPart =
      std::ranges::any_of(parts, [&](const auto& part) { return part.second.anyFits || gaps[part.first]; });
  for (const auto& [prefix, part] : parts) {
    const auto& gap = gaps[prefix];
    if (!gap && (part.anyFits || !baseIsAPart)) continue;
    int64_t count = 0;
    for (const size_t number : part.targets) {
      if (gap && fit.matches[number].status != Status::Unmatched) continue;
      fit.matches[number] = {gap ? Status::Untranslated : Status::OtherPart};
      ++count;
    }
    fit.findings.push_back(
        {gap ? codes::kAdapterUntranslated : codes::kAdapterUnchecked,
         fmt::format("{} could not be checked: {}", plural(count, "target"),
                     gap.value_or(fmt::format("the base does not hold the {} that they are for",
                                              prefix.empty() ? "denoiser" : "text encoder")))});
  }
}

std::string partnerOf(std::string name) {
  constexpr auto kEndings = std::to_array<std::string_view>({"A", "B", "a", "b", "down", "up"});
  const size_t marker = name.rfind("lora");
  const size_t start = marker + (name.compare(marker, 15, "lora_embedding_") == 0 ? 15 : 5);
  for (size_t i = 0; i < kEndings.size() && start < name.size(); ++i)
    if (name.compare(start, kEndings[i].size(), kEndings[i]) == 0)
      return name.replace(start, kEndings[i].size(), kEndings[i ^ 1]);
  return name;
}

}  // namespace

std::string_view nameOf(Status status) {
  return std::array{
      "matched", "shape", "unmatched", "untranslated", "other_part", "unchecked"}[static_cast<size_t>(
      status)];
}

std::string_view wordsFor(Status status) {
  return std::array{"matched",        "wrongly shaped",   "unmatched",
                    "not translated", "for another part", "not checked"}[static_cast<size_t>(status)];
}

std::string AdapterFit::headline() const {
  std::map<Status, int64_t> byStatus;
  for (const Match& match : matches) ++byStatus[match.status];
  std::vector<std::string> counts;
  counts.reserve(byStatus.size());
  for (const auto& [status, count] : byStatus)
    counts.push_back(fmt::format("{} {}", groupDigits(count), wordsFor(status)));
  return joined(counts, ", ");
}

AdapterFit fitToBase(const Examination& examined, const ModelPtr& base, const Work& work) {
  if (!isProjector(*examined.checkpoint)) return fitAdapter(examined, base, work);
  return {base, {}, {fitProjector(*examined.checkpoint, *base)}};
}

AdapterFit fitAdapter(const Examination& examined, const ModelPtr& base, const Work& work) {
  if (!examined.adapter)
    throw Error(
        "it has no LoRA factors in PEFT's, kohya's or GGUF's names, so it cannot be fitted to a base");
  const Adapter& adapter = *examined.adapter;
  const BaseWeights weights(*examined.model, *base);
  AdapterFit fit{base};
  for (const Adapter::Target& target : adapter.targets) {
    work.throwIfStopped();
    AdapterFit::Match& match = fit.matches.emplace_back(weights.match(target));
    // Such a target may be for a layer that the adapter adds, or for experts that the base names otherwise.
    if ((target.isUnknownVariant || target.isOfStackedParameter) && match.status != Status::Fits)
      match = {Status::Unchecked, match.baseName};
  }
  markUncheckableParts(fit, adapter, *examined.checkpoint, *base->unpacked());

  for (size_t number = 0; number < fit.matches.size(); ++number) {
    const Adapter::Target& target = adapter.targets[number];
    const AdapterFit::Match& match = fit.matches[number];
    // The rows of an update come from its up factor, and all else from its down factor.
    const bool isUpAtFault =
        match.status == Status::WrongShape && target.up &&
        std::ranges::equal(target.shape | std::views::drop(1), match.baseShape | std::views::drop(1));
    const std::string& name = examined.tensor(isUpAtFault ? *target.up : target.anyFactor()).name;
    if (match.status == Status::Unmatched) {
      fit.findings.push_back(
          {codes::kAdapterUnmatched,
           fmt::format("the base has no weight for it to update{}",
                       isIncomplete(*base->stored()) ? ", though a part of the base is missing" : ""),
           name});
    } else if (match.status == Status::WrongShape) {
      fit.findings.push_back(
          {codes::kAdapterShape.because(Status::WrongShape),
           fmt::format("its update has the shape {}, but the base's {} has {}", bracketed(target.shape),
                       printable(match.baseName, 200), bracketed(match.baseShape)),
           name});
    } else if (match.status == Status::Unchecked && !target.shape.empty() && !target.isOfStackedParameter) {
      fit.findings.push_back({codes::kAdapterUnchecked,
                              "the base has its weight, but packed, so the shapes were not compared", name});
    }
  }
  return fit;
}

void checkFactors(Examination& examined, const Adapter& adapter) {
  for (const Adapter::Target& target : adapter.targets) {
    const TensorInfo& tensor = examined.tensor(target.anyFactor());
    if (!target.obstacle.empty())
      examined.findings.push_back(
          {codes::kAdapterUnchecked.because(target.obstacle),
           fmt::format("its {} not checked: {}",
                       target.isUnknownVariant ? "shape and update are" : "update is", target.obstacle),
           tensor.name});
    if (target.isUnknownVariant) continue;
    if (!target.down || !target.up) {
      if (!isIncomplete(*examined.checkpoint))
        examined.findings.push_back({codes::kMissingTensor,
                                     "it is absent, though the update's other factor is there",
                                     partnerOf(tensor.name)});
    } else if (target.shape.empty()) {
      examined.findings.push_back(
          {codes::kAdapterShape,
           fmt::format("its shape is {} and the other factor's is {}, so their ranks differ",
                       bracketed(tensor.shape), bracketed(examined.tensor(*target.up).shape)),
           tensor.name});
    } else if (adapter.statedRank && adapter.statedRank != target.rank &&
               target.module.find("experts") == std::string::npos) {
      // PEFT stores the factors of stacked experts side by side, at a multiple of the rank.
      examined.findings.push_back({codes::kConfigMismatch,
                                   fmt::format("its rank is {}, but adapter_config.json gives {} (r)",
                                               target.rank, *adapter.statedRank),
                                   tensor.name});
    }
  }
}

}  // namespace loupe
