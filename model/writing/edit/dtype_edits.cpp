// The edits that change how values are stored, but not what the model computes.

#include <algorithm>
#include "model/base/text/text.h"
#include "model/meaning/packing/dense_form.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/writing/edit/editing.h"
#include "model/writing/edit/gguf_facts.h"
#include "model/writing/edit/key_values.h"

namespace loupe {
namespace {

/// The key says what most tensors are, so it follows only once none is quantised.
void updateFileType(Editing& editing, DType dtype) {
  const std::string key = "general.file_type";
  const Checkpoint& checkpoint = editing.checkpoint;
  const auto hasBlocks = [](const TensorInfo& tensor) { return traitsOf(tensor.dtype).hasBlocks(); };
  if (!checkpoint.isGguf() || !checkpoint.findMetadata(key) ||
      std::ranges::any_of(checkpoint.tensors, hasBlocks))
    return;
  MetadataValue value = parseKeyValue(std::string(traitsOf(dtype).name), "u32", key, checkpoint);
  if (!areEqual(value, *checkpoint.findMetadata(key))) putKey(editing, {key, "u32", std::move(value)});
}

/// The parts of packed weights, and all else that their loader expects in the dtype that it has.
std::set<std::string> namesOfPackingTensors(const Editing& editing) {
  const SideFiles files = editing.sideFiles();
  const std::vector<PackedWeight> weights = findPackedWeights(editing.checkpoint, files);
  std::set<std::string> names = namesForQuantisedLoader(editing.checkpoint, weights, files);
  for (const PackedWeight& weight : weights) {
    // Which of its neighbours are its scales is not known.
    if (!weight.obstacle.empty())
      throw Error("{} is packed in a way that is not decoded, and a cast might spoil its scales",
                  printable(weight.name, 200));
    for (const TensorId part : weight.recipe.parts) names.insert(editing.checkpoint.tensor(part).name);
  }
  return names;
}

DType castTargetNamed(const std::string& name) {
  for (const DType target : {DType::F32, DType::F16, DType::BF16})
    if (lowerCase(name) == lowerCase(traitsOf(target).name)) return target;
  throw Error("it takes F32, F16 or BF16");
}

void decodeToF32(Editing& editing, TensorInfo& tensor) {
  const bool isTransposed = tensor.recipe && tensor.recipe->isTransposedWhenDense;
  giveValues(editing, tensor, TensorInfo(tensor), DType::F32, "the decoded " + printable(tensor.dtypeName()));
  if (!isTransposed) return;
  swapLastAxes(tensor);
  tensor.setShape(Shape(tensor.shape));
  editing.report(tensor.name, "transposed to " + bracketed(tensor.shape) + ", as the dense model has it");
}

/// A loader that found these would take the dense weights for codes, or refuse them.
void removeTracesOfQuantising(Editing& editing) {
  const Model& original = *editing.result.original;
  const std::set<std::string> names =
      namesForQuantisedLoader(*original.stored(), original.packedWeights(), original.sideFiles());
  std::erase_if(editing.checkpoint.tensors, [&](const TensorInfo& tensor) {
    if (names.contains(tensor.name))
      editing.report(tensor.name, "dropped, since only a quantised model has it");
    return names.contains(tensor.name);
  });
  for (TensorInfo& tensor : editing.checkpoint.tensors) {
    const std::string name = nameInFloatModule(tensor.name);
    if (name == tensor.name) continue;
    editing.report(tensor.name, "renamed to " + printable(name, 200));
    editing.changed().tensors.insert(tensor.name = name);
  }
  removeKeys(editing, [](const std::string& key) {
    return key == "_quantization_metadata" || containsAny(key, "_packed_params.");
  });
}

}  // namespace

void castTensors(Editing& editing, const std::string& dtypeName) {
  const DType target = castTargetNamed(dtypeName);
  const std::string_view targetName = traitsOf(target).name;
  const std::set<std::string> ofPacking = namesOfPackingTensors(editing);
  const LlamaCppNeeds needs(*editing.result.original->stored());
  std::map<std::string, int64_t> counts;
  int64_t spared = 0;
  for (TensorInfo& tensor : editing.checkpoint.tensors) {
    const bool isFloat = tensor.dtype >= DType::F64 && tensor.dtype < DType::F8_E8M0;
    if (!isFloat || tensor.dtype == target || ofPacking.contains(tensor.name)) continue;
    if (editing.result.servesLlamaCpp && !needs.allowsCast(tensor, target)) {
      ++spared;
      continue;
    }
    ++counts[std::string(tensor.dtypeName())];
    const std::string origin =
        tensor.recipe ? tensor.recipe->description : fmt::format("the stored {}", tensor.dtypeName());
    giveValues(editing, tensor, TensorInfo(tensor), target,
               fmt::format("{}, cast to {}", origin, targetName));
  }
  for (const auto& [from, count] : counts)
    editing.report({}, fmt::format("{} cast from {} to {}", plural(count, "tensor"), from, targetName));
  if (spared > 0)
    editing.report({},
                   fmt::format("{} left uncast in a GGUF, since llama.cpp may need the dtype of a norm, a "
                               "bias, a convolution or the like",
                               plural(spared, "tensor")));
  if (counts.empty()) return editing.report({}, "there is no tensor to cast");
  editing.result.castType = target;
  updateFileType(editing, target);
}

void unpackTensors(Editing& editing) {
  Checkpoint& checkpoint = editing.checkpoint;
  if (checkpoint.edited) return;
  const Model& original = *editing.result.original;
  const bool isQuantisedByPyTorch = hasQuantisedModulesOfPyTorch(*original.stored());
  if (isQuantisedByPyTorch || !original.packedWeights().empty())
    requireDenseEquivalent(*original.stored(), original.sideFiles());
  checkpoint.tensors = original.unpacked()->tensors;
  std::map<std::string, int64_t> counts;
  for (TensorInfo& tensor : checkpoint.tensors) {
    if (!tensor.caveat.empty() && !tensor.isRawBits())
      throw Error("{} is packed in a way that is not decoded", printable(tensor.name, 200));
    if (!tensor.isPackedWeight() && !traitsOf(tensor.dtype).hasBlocks() && !tensor.affine) continue;
    editing.result.isUnpacked |= tensor.isPackedWeight();
    ++counts[std::string(tensor.dtypeName())];
    decodeToF32(editing, tensor);
  }
  for (const auto& [scheme, count] : counts)
    editing.report({}, fmt::format("{} decoded from {} to F32", plural(count, "tensor"), printable(scheme)));
  if (counts.empty() && !isQuantisedByPyTorch) return editing.report({}, "there is no tensor to unpack");
  removeTracesOfQuantising(editing);
  updateFileType(editing, DType::F32);
}

}  // namespace loupe
