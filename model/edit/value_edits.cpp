#include <algorithm>
#include <numeric>
#include "model/decode/cast.h"
#include "model/decode/stored_tensor.h"
#include "model/edit/editing.h"
#include "model/edit/gguf_facts.h"
#include "model/edit/key_values.h"
#include "model/formats/numpy/npy_array.h"
#include "model/packing/packed_weights.h"
#include "model/tensor/graph_use.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

/// Gives the tensor the values of `values`, as a dtype. It then has no place in a file.
void giveValues(Editing& editing, TensorInfo& tensor, const TensorInfo& values, DType dtype,
                std::string description) {
  const auto open = [values] { return openTensor(values); };
  const bool wasRounded = values.recipe && values.recipe->openUnrounded;
  TensorInfo made{.name = tensor.name, .dtype = dtype, .file = tensor.file, .fault = values.fault};
  made.setShape(tensor.shape);
  if (tensor.graphUse) {
    GraphUse use = *tensor.graphUse;
    use.scaling.reset();
    made.graphUse = std::make_shared<GraphUse>(std::move(use));
  }
  made.recipe =
      std::make_shared<Recipe>(Recipe{.typeName = std::string(traitsOf(dtype).name),
                                      .description = std::move(description),
                                      .open = [open, dtype] { return castTo(open(), dtype); },
                                      .openUnrounded = wasRounded ? values.recipe->openUnrounded : open});
  tensor = std::move(made);
  editing.changed().tensors.insert(tensor.name);
}

TensorInfo& plainTensorNamed(Editing& editing, const std::string& name) {
  const auto id = editing.checkpoint.findTensor(name);
  if (!id) throw Error("there is no stored tensor '{}'", printable(name, 200));
  TensorInfo& tensor = editing.checkpoint.tensors[positionOf(*id)];
  const DTypeTraits& traits = traitsOf(tensor.dtype);
  if (traits.hasBlocks() || traits.kind == ValueKind::Opaque || tensor.affine)
    throw Error("its dtype, {}, is not a plain one", printable(tensor.dtypeName()));
  // What was wrong with its values no longer matters.
  if (tensor.fault)
    std::erase_if(editing.checkpoint.findings, [&](const Finding& finding) {
      return finding.tensor == tensor.name && finding.code == tensor.fault->code;
    });
  return tensor;
}

std::set<TensorId> partsOfPackedWeights(const Editing& editing) {
  std::set<TensorId> parts;
  for (const PackedWeight& weight : findPackedWeights(editing.checkpoint, editing.sideFiles())) {
    // Which of its neighbours are its scales is not known.
    if (!weight.obstacle.empty())
      throw Error("{} is packed in a way that is not decoded, and a cast might spoil its scales",
                  printable(weight.name, 200));
    parts.insert(weight.recipe.parts.begin(), weight.recipe.parts.end());
  }
  return parts;
}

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

}  // namespace

void replaceValues(Editing& editing, const std::string& assignment) {
  const auto [name, path] =
      splitAssignment(assignment, "TENSOR=FILE.npy", editing.checkpoint.tensors, &TensorInfo::name);
  TensorInfo& tensor = plainTensorNamed(editing, name);
  const SourceFilePtr file = editing.openInput(path);
  TensorInfo array = readNpyHeader(file->bytes());
  array.source = file;
  const TensorPtr values = openTensor(array);
  if (array.shape != tensor.shape)
    throw Error("the array's shape is {}, but the tensor's is {}", bracketed(array.shape),
                bracketed(tensor.shape));
  if (array.dtype != tensor.dtype && !canCast(values->layout().kind, tensor.dtype))
    throw Error("an array of {} cannot be stored as {}", array.dtypeName(), tensor.dtypeName());
  const std::string origin =
      fmt::format("the values of {}{}", printable(Path(path).filename().string(), 200),
                  array.dtype == tensor.dtype
                      ? ""
                      : fmt::format(", cast from {} to {}", array.dtypeName(), tensor.dtypeName()));
  giveValues(editing, tensor, array, tensor.dtype, origin);
  editing.report(tensor.name, "takes " + origin);
}

void resetPositions(Editing& editing, const std::string& name) {
  constexpr int64_t kMostPositions = 1 << 20;
  TensorInfo& tensor = plainTensorNamed(editing, name);
  if (withoutOnes(tensor.shape).size() != 1 || tensor.count() == 0 || tensor.count() > kMostPositions)
    throw Error("its shape, {}, is not that of a list of positions", bracketed(tensor.shape));
  std::vector<int64_t> positions(tensor.count());
  std::iota(positions.begin(), positions.end(), 0);
  TensorInfo values{.dtype = DType::I64};
  values.setShape(tensor.shape);
  values.source =
      makeOwnedSource({reinterpret_cast<const char*>(positions.data()), positions.size() * sizeof(int64_t)});
  const bool holdsThem =
      traitsOf(tensor.dtype).blockBytes >= 4 || (tensor.dtype == DType::F16 && tensor.count() <= 2048);
  const DType dtype = holdsThem ? tensor.dtype : DType::I64;
  const std::string origin = fmt::format("the positions 0 to {}", tensor.count() - 1);
  editing.report(tensor.name, fmt::format("takes {}, as {}", origin, traitsOf(dtype).name));
  giveValues(editing, tensor, values, dtype, origin);
}

void castTensors(Editing& editing, const std::string& dtypeName) {
  constexpr std::array kTargets{DType::F32, DType::F16, DType::BF16};
  const auto* target = std::ranges::find(kTargets, lowerCase(dtypeName),
                                         [](DType each) { return lowerCase(traitsOf(each).name); });
  if (target == kTargets.end()) throw Error("it takes F32, F16 or BF16");
  Checkpoint& checkpoint = editing.checkpoint;
  const std::set<TensorId> parts = partsOfPackedWeights(editing);
  const bool isForLlamaCpp =
      editing.result.original->stored()->isGguf() && !architectureOf(checkpoint).empty();
  std::map<std::string, int64_t> counts;
  int64_t spared = 0;
  for (const TensorId id : checkpoint.allTensors()) {
    TensorInfo& tensor = checkpoint.tensors[positionOf(id)];
    const bool isFloat = tensor.dtype >= DType::F64 && tensor.dtype < DType::F8_E8M0;
    if (!isFloat || tensor.dtype == *target || parts.contains(id)) continue;
    if (isForLlamaCpp && tensor.dtype == DType::F32 && mustStayF32(tensor)) {
      ++spared;
      continue;
    }
    ++counts[std::string(tensor.dtypeName())];
    giveValues(editing, tensor, TensorInfo(tensor), *target,
               fmt::format("{}, cast to {}",
                           tensor.recipe ? tensor.recipe->description
                                         : fmt::format("the stored {}", tensor.dtypeName()),
                           traitsOf(*target).name));
  }
  for (const auto& [from, count] : counts)
    editing.report(
        {}, fmt::format("{} cast from {} to {}", plural(count, "tensor"), from, traitsOf(*target).name));
  if (spared > 0)
    editing.report({}, fmt::format("{} left in F32, as llama.cpp needs of norms, biases and the like",
                                   plural(spared, "tensor")));
  if (counts.empty()) return editing.report({}, "there is no tensor to cast");
  editing.result.castType = *target;
  updateFileType(editing, *target);
}

void unpackTensors(Editing& editing) {
  Checkpoint& checkpoint = editing.checkpoint;
  if (checkpoint.edited) return;
  checkpoint.tensors = editing.result.original->unpacked()->tensors;
  std::map<std::string, int64_t> counts;
  for (TensorInfo& tensor : checkpoint.tensors) {
    if (!tensor.caveat.empty() && !tensor.isRawBits())
      throw Error("{} is packed in a way that is not decoded", printable(tensor.name, 200));
    if (!tensor.isPackedWeight() && !traitsOf(tensor.dtype).hasBlocks() && !tensor.affine) continue;
    editing.result.isUnpacked |= tensor.isPackedWeight();
    const std::string scheme(tensor.dtypeName());
    ++counts[scheme];
    giveValues(editing, tensor, TensorInfo(tensor), DType::F32, "the decoded " + printable(scheme));
  }
  for (const auto& [scheme, count] : counts)
    editing.report({}, fmt::format("{} decoded from {} to F32", plural(count, "tensor"), printable(scheme)));
  if (counts.empty()) return editing.report({}, "there is no tensor to unpack");
  updateFileType(editing, DType::F32);
}

}  // namespace loupe
