#include "model/meaning/packing/candidate.h"

#include <algorithm>

#include "model/base/tensor/error.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

std::string shortNameOf(const TensorInfo& part) {
  return printable(part.name.substr(part.name.rfind('.') + 1), 60);
}

}  // namespace

PackingContext::PackingContext(const Checkpoint& stored, const SideFiles& files)
    : checkpoint(stored), files(files), settings(&files.settings("config.json")["quantization_config"]) {
  for (const TensorId id : stored.allTensors()) ids.try_emplace(stored.tensor(id).name, id);
  if (const auto* text = std::get_if<std::string>(stored.findMetadata("_quantization_metadata"))) {
    // If it cannot be read, a scheme that needs it says so.
    errorIn([&] {
      const JsonTree all = JsonTree::parse(*text, "it");
      for (const JsonTree& layer : all["layers"].items) comfyFormats[layer.key] = layer["format"].text();
    });
  }
  if (!settings->items.empty()) return;
  // AutoGPTQ wrote its settings to a file of their own.
  settings = &files.settings("quantize_config.json");
  keyPrefix = sideKey("quantize_config.json", "");
  method = word("quant_method");
  if (method.empty() && !settings->items.empty()) method = "gptq";
}

bool PackingContext::hasAsymmetricWeights() const {
  return std::ranges::any_of((*settings)["config_groups"].items, [](const JsonTree& group) {
    return statedFlag(group["weights"]["symmetric"].value) == false;
  });
}

const TensorInfo* PackingContext::strangerBeside(std::string_view weightName, const TensorIds& parts) const {
  if (!weightName.ends_with(".weight")) return nullptr;
  const std::string_view module = weightName.substr(0, weightName.rfind('.') + 1);
  for (auto each = ids.lower_bound(module); each != ids.end() && each->first.starts_with(module); ++each) {
    const std::string_view rest = each->first.substr(module.size());
    const bool isOwn = rest.starts_with("weight.") || rest.find('.') == std::string_view::npos;
    const bool isHarmless = rest == "bias" || isAmong(rest, kActivationScales);
    if (isOwn && !isHarmless && std::ranges::count(parts, each->second) == 0)
      return &checkpoint.tensor(each->second);
  }
  return nullptr;
}

const TensorInfo* Candidate::find(std::string_view ending) const {
  const auto found = context.ids.find(fmt::format("{}{}", stem_, ending));
  return found == context.ids.end() ? nullptr : &context.checkpoint.tensor(found->second);
}

const TensorInfo& Candidate::claim(std::string_view weightEnding, std::string scheme,
                                   std::string_view codesEnding) {
  weight.name = fmt::format("{}{}", stem_, weightEnding);
  weight.recipe.typeName = std::move(scheme);
  return need(codesEnding);
}

const TensorInfo& Candidate::need(std::string_view ending) {
  const TensorInfo* part = takeIfThere(ending);
  if (!part) throw Error("its {} is absent", ending.substr(1));
  return *part;
}

const TensorInfo* Candidate::takeIfThere(std::string_view ending) {
  return takeNamed(fmt::format("{}{}", stem_, ending));
}

std::string Candidate::takeComfyFormat() {
  std::string_view module = std::string_view(weight.name).substr(0, weight.name.rfind('.'));
  if (const TensorInfo* own = takeNamed(fmt::format("{}.comfy_quant", module)))
    return lowerCase(jsonIn(*own, "its comfy_quant")["format"].text());
  // The header's list may lack the prefix of a whole checkpoint.
  for (size_t dot = 0; dot != std::string_view::npos; module.remove_prefix(dot + 1)) {
    if (const auto listed = context.comfyFormats.find(module); listed != context.comfyFormats.end())
      return lowerCase(listed->second);
    dot = module.find('.');
  }
  return {};
}

void Candidate::checkSetting(bool condition, std::string_view setting, std::string contradiction) {
  // These give some modules settings of their own, which are not followed here.
  const bool hasOverrides =
      !(*context.settings)["dynamic"].items.empty() || !(*context.settings)["extra_config"].items.empty();
  if (!condition && !hasOverrides && !weight.contradiction)
    weight.contradiction = {fmt::format("{}{}", context.keyPrefix, setting), std::move(contradiction)};
}

void Candidate::requireSetting(bool condition, std::string_view setting, const std::string& contradiction) {
  checkSetting(condition || (*context.settings)[setting].flat().index() == 0, setting, contradiction);
  require(condition, contradiction);
}

const TensorInfo* Candidate::takeNamed(std::string_view name) {
  const auto found = context.ids.find(name);
  if (found == context.ids.end()) return nullptr;
  const TensorInfo* part = &context.checkpoint.tensor(found->second);
  weight.recipe.parts.push_back(found->second);
  const DTypeTraits& traits = traitsOf(part->dtype);
  const bool isPlain = part->count() > 0 && part->isContiguous() && !part->bigEndian && !part->negated &&
                       !part->affine && !part->chunks && traits.kind != ValueKind::Opaque &&
                       !traits.hasBlocks();
  if (!isPlain) throw Error("its {} is not a plain run of numbers", shortNameOf(*part));
  return part;
}

void require(bool condition, std::string_view reason) {
  if (!condition) throw Error(std::string(reason));
}

void requireShape(const TensorInfo& part, const Shape& shape, std::optional<DType> dtype) {
  if (part.shape != shape)
    throw Error("its {} has the shape {}, not {}", shortNameOf(part), bracketed(part.shape),
                bracketed(shape));
  if (dtype ? part.dtype != dtype : traitsOf(part.dtype).kind != ValueKind::Float)
    throw Error("its {} has the unexpected dtype {}", shortNameOf(part), part.dtypeName());
}

std::vector<float> floatsOf(const TensorInfo& part) {
  constexpr int64_t kMostValues = 4096;
  if (part.count() > kMostValues) throw Error("its {} is too long to be settings", shortNameOf(part));
  std::vector<float> floats(part.count());
  std::ranges::transform(readExactly(*openTensor(part), wholeRegion(part.shape)), floats.begin(),
                         [](const Scalar& value) { return static_cast<float>(toDouble(value)); });
  return floats;
}

JsonTree jsonIn(const TensorInfo& part, std::string_view subject) {
  requireShape(part, {part.count()}, DType::U8);
  std::string text;
  for (const float byte : floatsOf(part)) text += static_cast<char>(static_cast<uint8_t>(byte));
  return JsonTree::parse(text, subject);
}

}  // namespace loupe
