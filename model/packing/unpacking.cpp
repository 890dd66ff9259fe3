#include "model/packing/unpacking.h"

#include "model/adapter/lora_updates.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

void markCodes(const PackedWeight& weight, TensorInfo& codes) {
  codes.caveat =
      weight.obstacle.empty() ? fmt::format("{} codes", weight.recipe.typeName) : std::string(kCodesCaveat);
}

Finding noteOn(const PackedWeight& weight, const TensorInfo& codes) {
  const std::string& scheme = weight.recipe.typeName;
  return {codes::kPacked,
          weight.obstacle.empty()
              ? fmt::format("its numbers are {} codes, not weights; --unpack decodes them", scheme)
              : fmt::format("{} ({}): {}; its numbers are codes, not weights", kCodesCaveat, scheme,
                            weight.obstacle),
          codes.name};
}

/// The parts become extras, whose numbers follow those of all the `tensors` that the model will have.
TensorInfo assemble(const PackedWeight& weight, size_t tensors, Checkpoint& model) {
  TensorInfo whole{.name = weight.name, .dtype = DType::F32};
  whole.setShape(weight.shape);
  whole.bytes = 0;
  Recipe recipe = weight.recipe;
  for (int& number : recipe.parts) {
    TensorInfo& part = model.extras.emplace_back(model.stored->tensors[number]);
    part.owner = static_cast<int>(model.tensors.size());
    if (&number == recipe.parts.data()) {
      markCodes(weight, part);
      whole.file = part.file;
    }
    if (part.fault)
      whole.setFault(part.fault->code,
                     fmt::format("in {}, {}", printable(part.name, 200), part.fault->message));
    whole.bytes += part.bytes;
    number = model.numbersOfStored[number] = static_cast<int>(tensors + model.extras.size() - 1);
  }
  whole.recipe = std::make_shared<Recipe>(std::move(recipe));
  return whole;
}

void substitute(const std::vector<PackedWeight>& weights, Checkpoint& model) {
  const Checkpoint& stored = *model.stored;
  std::vector<const PackedWeight*> weightOf(stored.tensors.size());
  size_t tensors = stored.tensors.size();
  for (const PackedWeight& weight : weights) {
    for (const int part : weight.recipe.parts) weightOf[part] = &weight;
    tensors -= weight.recipe.parts.size() - 1;
  }
  model.tensors.clear();
  model.numbersOfStored.resize(stored.tensors.size());
  for (const int number : stored.allTensors()) {
    const PackedWeight* weight = weightOf[number];
    if (weight && weight->obstacle.empty()) {
      if (number == weight->recipe.parts.front()) model.tensors.push_back(assemble(*weight, tensors, model));
      continue;
    }
    model.numbersOfStored[number] = static_cast<int>(model.tensors.size());
    TensorInfo& kept = model.tensors.emplace_back(stored.tensors[number]);
    if (!weight) continue;
    markCodes(*weight, kept);
    model.findings.push_back(noteOn(*weight, kept));
  }
  for (auto& [storage, sharers] : model.sharedStorages) {
    for (int& number : sharers) number = model.numbersOfStored[number];
  }
}

}  // namespace

std::shared_ptr<const Checkpoint> unpacked(std::shared_ptr<const Checkpoint> stored) {
  const std::vector<PackedWeight> weights = findPackedWeights(*stored);
  std::vector<TensorInfo> updates = loraUpdatesOf(*stored);
  if (weights.empty() && updates.empty()) return stored;
  const auto model = std::make_shared<Checkpoint>(*stored);
  model->stored = std::move(stored);
  substitute(weights, *model);
  std::ranges::move(updates, std::back_inserter(model->extras));
  return model;
}

void notePackedCodes(Checkpoint& stored) {
  for (const PackedWeight& weight : findPackedWeights(stored)) {
    TensorInfo& codes = stored.tensors[weight.recipe.parts.front()];
    markCodes(weight, codes);
    stored.findings.push_back(noteOn(weight, codes));
  }
}

std::vector<Finding> notesOnDecodedWeights(const Checkpoint& model) {
  std::vector<Finding> notes;
  for (const TensorInfo& tensor : model.tensors) {
    if (tensor.recipe)
      notes.push_back({codes::kPacked,
                       fmt::format("it is packed as {}, and is checked as the weight that it stands for",
                                   tensor.dtypeName()),
                       tensor.name});
  }
  return notes;
}

}  // namespace loupe
