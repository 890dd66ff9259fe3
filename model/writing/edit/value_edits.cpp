#include <algorithm>
#include <numeric>
#include "model/base/tensor/graph_use.h"
#include "model/base/text/text.h"
#include "model/reading/decode/cast.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/numpy/npy_array.h"
#include "model/writing/edit/editing.h"

namespace loupe {
namespace {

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

}  // namespace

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

}  // namespace loupe
