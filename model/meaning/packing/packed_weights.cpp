#include "model/meaning/packing/packed_weights.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"
#include "model/meaning/packing/candidate.h"
#include "model/meaning/packing/onnx_schemes.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

void knownOnlyByName(Candidate& candidate, const char* scheme, std::string_view codesEnding) {
  const TensorInfo* codes = candidate.find(codesEnding);
  if (!codes || !isInteger(traitsOf(codes->dtype).kind)) return;
  candidate.claim(".weight", scheme, codesEnding);
  throw Error("there is no decoder for this scheme");
}

/// The ending of a name that gives a scheme away.
struct SchemeName {
  std::string_view ending;
  void (*recognise)(Candidate&);
};

constexpr auto kSchemeNames = std::to_array<SchemeName>({
    {".absmax", recogniseBitsAndBytes4},
    {".quant_state.bitsandbytes__nf4", recogniseBitsAndBytes4},
    {".quant_state.bitsandbytes__fp4", recogniseBitsAndBytes4},
    {".SCB", recogniseBitsAndBytes8},
    {".weight_format", recogniseBitsAndBytes8},
    {".qweight", recogniseQWeight},
    {".weight_packed", recogniseCompressedIntegers},
    {"_scale_inv", [](Candidate& it) { recogniseScaled(it, "", "_scale_inv"); }},
    {".weight_scale_2", recogniseNvfp4},
    {"_scale",
     [](Candidate& it) {
       if (!it.find("_scale_2")) recogniseScaled(it, "", "_scale");
     }},
    {".qscale_weight", [](Candidate& it) { recogniseScaled(it, ".weight", ".qscale_weight"); }},
    {".scale_weight", [](Candidate& it) { recogniseScaled(it, ".weight", ".scale_weight"); }},
    {".scale", [](Candidate& it) { recogniseScaled(it, ".weight", ".scale"); }},
    {"_blocks", [](Candidate& it) { recogniseMicroscaled(it, "_"); }},
    {".blocks", [](Candidate& it) { recogniseMicroscaled(it, "."); }},
    {".scales", recogniseMlx},
    {".q_weight", [](Candidate& it) { knownOnlyByName(it, "EXL2", ".q_weight"); }},
    {".trellis", [](Candidate& it) { knownOnlyByName(it, "EXL3", ".trellis"); }},
    {".W_q", [](Candidate& it) { knownOnlyByName(it, "HQQ", ".W_q"); }},
    {".codebooks", [](Candidate& it) { knownOnlyByName(it, "AQLM", ".codes"); }},
    {".weight._data", [](Candidate& it) { knownOnlyByName(it, "quanto", ".weight._data"); }},
});

constexpr SchemeName kGgufScale{".scale", recogniseGgufScale};

const SchemeName* schemeNamedBy(const TensorInfo& tensor, bool isGguf) {
  if (isGguf) return tensor.name.ends_with(kGgufScale.ending) ? &kGgufScale : nullptr;
  const auto* scheme = std::ranges::find_if(
      kSchemeNames, [&](const SchemeName& each) { return tensor.name.ends_with(each.ending); });
  return scheme == kSchemeNames.end() ? nullptr : scheme;
}

/// Whether its dtype is one that schemes keep their codes in.
bool mayHoldCodes(const TensorInfo& tensor) {
  const bool isNarrow = isFp8(tensor.dtype) || tensor.dtype == DType::I8 || tensor.dtype == DType::U8 ||
                        tensor.dtype == DType::U32;
  return isNarrow && tensor.name.ends_with(".weight") && tensor.shape.size() > 1;
}

std::string obstacleBeside(std::string_view weightName, const TensorIds& parts,
                           const PackingContext& context) {
  const TensorInfo* stranger = context.strangerBeside(weightName, parts);
  return stranger ? fmt::format("it is not known what its {} does to it",
                                printable(stranger->name.substr(weightName.rfind('.') + 1), 60))
                  : "";
}

/// A model that is made of others has a config for each, often under the name that its tensors start with.
bool belongsToModelWithConv1d(const std::string& name, const JsonTree& config) {
  const auto hasConv1d = [](const JsonTree& model) {
    return facts("models", "have conv1d").lists(lowerCase(model["model_type"].text()));
  };
  const JsonTree& ofPart = config[name.substr(0, name.find('.'))];
  if (!ofPart["model_type"].text().empty()) return hasConv1d(ofPart);
  return hasConv1d(config) || std::ranges::any_of(config.items, hasConv1d);
}

/// Quantisers take a Conv1D for a linear layer, and so store it the other way round.
void restoreConv1d(PackedWeight& weight, const PackingContext& context) {
  if (weight.shape.size() != 2 || !Tags(weight.name).has(Tag::Conv1d) ||
      !isAmong(context.method, "bitsandbytes gptq"))
    return;
  if (!belongsToModelWithConv1d(weight.name, context.files.settings("config.json"))) return;
  weight.shape = reversed(weight.shape);
  weight.recipe.open = [open = weight.recipe.open] { return transposed(open()); };
}

PackedWeight recognise(const SchemeName& scheme, const std::string& name, const PackingContext& context) {
  Candidate candidate(context, name.substr(0, name.size() - scheme.ending.size()));
  PackedWeight& weight = candidate.weight;
  weight.obstacle = errorIn([&] {
    scheme.recognise(candidate);
    const auto namesake = context.ids.find(weight.name);
    require(namesake == context.ids.end() || std::ranges::count(weight.recipe.parts, namesake->second) > 0,
            "another tensor has the weight's name");
    require(isSoundShape(weight.shape), "its shape is impossibly large");
    const std::string obstacle = obstacleBeside(weight.name, weight.recipe.parts, context);
    require(obstacle.empty(), obstacle);
    restoreConv1d(weight, context);
  });
  if (!weight.obstacle.empty()) weight.recipe.parts.resize(std::min<size_t>(weight.recipe.parts.size(), 1));
  return std::move(weight);
}

constexpr std::string_view kCodesCaveat = "packed, not decoded";

Finding noteOn(const PackedWeight& weight, const TensorInfo& codes) {
  const std::string& scheme = weight.recipe.typeName;
  return {codes::kPacked.because(scheme).because(weight.obstacle.empty()),
          weight.obstacle.empty()
              ? fmt::format("its numbers are {} codes, not weights; --unpack decodes them", scheme)
              : fmt::format("{} ({}): {}; its numbers are codes, not weights", kCodesCaveat, scheme,
                            weight.obstacle),
          codes.name};
}

/// The parts become extras, whose ids follow those of all the `tensors` that the model will have.
TensorInfo assemble(const PackedWeight& weight, size_t tensors, Checkpoint& model) {
  TensorInfo whole = wholeOf(weight, *model.stored);
  Recipe recipe = weight.recipe;
  for (TensorId& id : recipe.parts) {
    model.extras.emplace_back(model.stored->tensor(id)).owner = TensorId(model.tensors.size());
    id = model.idsOfStored[id] = TensorId(tensors + model.extras.size() - 1);
  }
  whole.recipe = std::make_shared<Recipe>(std::move(recipe));
  return whole;
}

}  // namespace

std::vector<PackedWeight> findPackedWeights(const Checkpoint& stored, const SideFiles& files) {
  std::vector<PackedWeight> weights;
  forEachPackedWeight(stored, files, [&](PackedWeight weight) { weights.push_back(std::move(weight)); });
  weights.shrink_to_fit();
  return weights;
}

void forEachPackedWeight(const Checkpoint& stored, const SideFiles& files,
                         const std::function<void(PackedWeight)>& visit) {
  if (stored.isOnnx()) {
    std::ranges::for_each(findOnnxWeights(stored), visit);
    return;
  }
  const bool isGguf = stored.isGguf();
  const auto mayBePacked = [&](const TensorInfo& tensor) {
    return schemeNamedBy(tensor, isGguf) || mayHoldCodes(tensor);
  };
  if (std::ranges::none_of(stored.tensors, mayBePacked)) return;

  const PackingContext context(stored, files);
  PerTensor<bool> isTaken(stored.tensors.size());
  const auto keep = [&](PackedWeight weight) {
    const TensorIds& parts = weight.recipe.parts;
    if (parts.empty() || std::ranges::any_of(parts, [&](TensorId part) -> bool { return isTaken[part]; }))
      return;
    for (const TensorId part : parts) isTaken[part] = true;
    visit(std::move(weight));
  };
  for (const TensorInfo& tensor : stored.tensors)
    if (const SchemeName* scheme = schemeNamedBy(tensor, isGguf))
      keep(recognise(*scheme, tensor.name, context));
  for (const TensorId id : stored.allTensors()) {
    const TensorInfo& tensor = stored.tensor(id);
    if (isTaken[id] || !mayHoldCodes(tensor)) continue;
    std::string obstacle = obstacleBeside(tensor.name, {id}, context);
    // Outside a quantised model, FP8 with no scale is just a narrow float.
    if (obstacle.empty() && isFp8(tensor.dtype) && !context.method.empty()) obstacle = "its scale is absent";
    if (!obstacle.empty())
      keep({.name = tensor.name,
            .recipe = {.typeName = isFp8(tensor.dtype) ? "FP8" : "integer codes", .parts = {id}},
            .obstacle = std::move(obstacle)});
  }
}

TensorInfo wholeOf(const PackedWeight& weight, const Checkpoint& stored) {
  const TensorInfo& codes = stored.tensor(weight.recipe.parts.front());
  TensorInfo whole{.name = weight.name, .dtype = DType::F32, .file = codes.file, .graphUse = codes.graphUse};
  whole.setShape(weight.shape);
  whole.bytes = 0;
  for (const TensorId id : weight.recipe.parts) {
    const TensorInfo& part = stored.tensor(id);
    if (part.fault)
      whole.setFault(part.fault->code,
                     fmt::format("in {}, {}", printable(part.name, 200), part.fault->message));
    whole.bytes += part.bytes;
  }
  whole.recipe = std::make_shared<Recipe>(weight.recipe);
  return whole;
}

Checkpoint withWeightsUnpacked(CheckpointPtr source, std::span<const PackedWeight> weights) {
  const Checkpoint& stored = *source;
  Checkpoint model = stored;
  model.stored = std::move(source);
  std::erase_if(model.findings, [](const Finding& finding) { return finding.code == codes::kPacked; });
  PerTensor<const PackedWeight*> weightOf(stored.tensors.size());
  size_t tensors = stored.tensors.size();
  for (const PackedWeight& weight : weights) {
    for (const TensorId part : weight.recipe.parts) weightOf[part] = &weight;
    tensors -= weight.recipe.parts.size() - 1;
  }
  model.tensors.clear();
  model.extras.reserve(model.extras.size() + stored.tensors.size() - tensors + weights.size());
  model.idsOfStored.resize(stored.tensors.size());
  for (const TensorId id : stored.allTensors()) {
    const PackedWeight* weight = weightOf[id];
    if (weight && weight->obstacle.empty()) {
      if (id == weight->recipe.parts.front()) model.tensors.push_back(assemble(*weight, tensors, model));
      continue;
    }
    model.idsOfStored[id] = TensorId(model.tensors.size());
    const TensorInfo& kept = model.tensors.emplace_back(stored.tensor(id));
    if (weight) model.findings.push_back(noteOn(*weight, kept));
  }
  for (auto& [storage, sharers] : model.sharedStorages)
    for (TensorId& id : sharers) id = model.idsOfStored[id];
  return model;
}

bool notePackedCodes(Checkpoint& stored, const SideFiles& files) {
  const size_t earlier = stored.findings.size();
  forEachPackedWeight(stored, files, [&](const PackedWeight& weight) {
    // Room that is never used costs no memory, while growing would hold the notes twice.
    stored.findings.reserve(earlier + stored.tensors.size());
    TensorInfo& codes = stored.tensors[positionOf(weight.recipe.parts.front())];
    codes.caveat = weight.obstacle.empty() ? weight.recipe.typeName + " codes" : std::string(kCodesCaveat);
    stored.findings.push_back(noteOn(weight, codes));
  });
  return stored.findings.size() > earlier;
}

std::vector<Finding> notesOnDecodedWeights(const Checkpoint& model) {
  std::vector<Finding> notes;
  for (const TensorInfo& tensor : model.tensors)
    if (tensor.recipe)
      notes.push_back({codes::kPacked.because(tensor.dtypeName()),
                       fmt::format("it is packed as {}, and is checked as the weight that it stands for",
                                   tensor.dtypeName()),
                       tensor.name});
  return notes;
}

bool isConv1dWeight(const std::string& name, const SideFiles& files) {
  return Tags(name).has(Tag::Conv1d) && belongsToModelWithConv1d(name, files.settings("config.json"));
}

}  // namespace loupe
