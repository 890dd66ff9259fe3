#include "model/packing/unpacking.h"

#include "model/tensor/text.h"

namespace loupe {
namespace {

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
  TensorInfo whole{.name = weight.name, .dtype = DType::F32};
  whole.setShape(weight.shape);
  whole.bytes = 0;
  Recipe recipe = weight.recipe;
  for (TensorId& id : recipe.parts) {
    TensorInfo& part = model.extras.emplace_back(model.stored->tensor(id));
    part.owner = TensorId(model.tensors.size());
    if (&id == recipe.parts.data()) whole.file = part.file;
    if (part.fault)
      whole.setFault(part.fault->code,
                     fmt::format("in {}, {}", printable(part.name, 200), part.fault->message));
    whole.bytes += part.bytes;
    id = model.idsOfStored[id] = TensorId(tensors + model.extras.size() - 1);
  }
  whole.recipe = std::make_shared<Recipe>(std::move(recipe));
  return whole;
}

}  // namespace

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
  for (auto& [storage, sharers] : model.sharedStorages) {
    for (TensorId& id : sharers) id = model.idsOfStored[id];
  }
  return model;
}

void notePackedCodes(Checkpoint& stored, std::span<const PackedWeight> weights) {
  for (const PackedWeight& weight : weights) {
    TensorInfo& codes = stored.tensors[positionOf(weight.recipe.parts.front())];
    codes.caveat = weight.obstacle.empty() ? weight.recipe.typeName + " codes" : std::string(kCodesCaveat);
    stored.findings.push_back(noteOn(weight, codes));
  }
}

std::vector<Finding> notesOnDecodedWeights(const Checkpoint& model) {
  std::vector<Finding> notes;
  for (const TensorInfo& tensor : model.tensors) {
    if (tensor.recipe)
      notes.push_back({codes::kPacked.because(tensor.dtypeName()),
                       fmt::format("it is packed as {}, and is checked as the weight that it stands for",
                                   tensor.dtypeName()),
                       tensor.name});
  }
  return notes;
}

}  // namespace loupe
