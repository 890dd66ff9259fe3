#include "model/packing/packed_weights.h"

#include <algorithm>

#include "model/decode/stored_tensor.h"
#include "model/packing/candidate.h"
#include "model/tensor/error.h"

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
    {"_scale", [](Candidate& it) { recogniseScaled(it, "", "_scale"); }},
    {".scale_weight", [](Candidate& it) { recogniseScaled(it, ".weight", ".scale_weight"); }},
    {".scale", [](Candidate& it) { recogniseScaled(it, ".weight", ".scale"); }},
    {"_blocks", [](Candidate& it) { recogniseMicroscaled(it, "_"); }},
    {".blocks", [](Candidate& it) { recogniseMicroscaled(it, "."); }},
    {".scales", [](Candidate& it) { knownOnlyByName(it, "MLX", ".weight"); }},
    {".q_weight", [](Candidate& it) { knownOnlyByName(it, "EXL2", ".q_weight"); }},
    {".trellis", [](Candidate& it) { knownOnlyByName(it, "EXL3", ".trellis"); }},
    {".W_q", [](Candidate& it) { knownOnlyByName(it, "HQQ", ".W_q"); }},
    {".codebooks", [](Candidate& it) { knownOnlyByName(it, "AQLM", ".codes"); }},
    {".weight._data", [](Candidate& it) { knownOnlyByName(it, "quanto", ".weight._data"); }},
});

const SchemeName* schemeNamedBy(const TensorInfo& tensor) {
  const auto* scheme = std::ranges::find_if(
      kSchemeNames, [&](const SchemeName& each) { return tensor.name.ends_with(each.ending); });
  return scheme == kSchemeNames.end() ? nullptr : scheme;
}

bool isFp8Weight(const TensorInfo& tensor) {
  return isFp8(tensor.dtype) && tensor.name.ends_with(".weight") && tensor.shape.size() > 1;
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
  });
  if (!weight.obstacle.empty()) weight.recipe.parts.resize(std::min<size_t>(weight.recipe.parts.size(), 1));
  return std::move(weight);
}

}  // namespace

std::vector<PackedWeight> findPackedWeights(const Checkpoint& stored, const SideFiles& files) {
  const auto mayBePacked = [](const TensorInfo& tensor) {
    return schemeNamedBy(tensor) || isFp8Weight(tensor);
  };
  if (stored.isGguf() || std::ranges::none_of(stored.tensors, mayBePacked)) return {};

  const PackingContext context(stored, files);
  std::vector<PackedWeight> weights;
  PerTensor<bool> isTaken(stored.tensors.size());
  const auto keep = [&](PackedWeight weight) {
    const TensorIds& parts = weight.recipe.parts;
    if (parts.empty() || std::ranges::any_of(parts, [&](TensorId part) -> bool { return isTaken[part]; }))
      return;
    for (const TensorId part : parts) isTaken[part] = true;
    weights.push_back(std::move(weight));
  };
  for (const TensorInfo& tensor : stored.tensors) {
    if (const SchemeName* scheme = schemeNamedBy(tensor)) keep(recognise(*scheme, tensor.name, context));
  }
  // Outside a quantised model, FP8 with no scale is just a narrow float.
  for (const TensorId id : context.method.empty() ? TensorIds() : stored.allTensors()) {
    const TensorInfo& tensor = stored.tensor(id);
    if (isFp8Weight(tensor))
      keep({.name = tensor.name,
            .recipe = {.typeName = "FP8", .parts = {id}},
            .obstacle = "its scale is absent"});
  }
  return weights;
}

}  // namespace loupe
