#include "model/adapter/adapter.h"

#include "model/decode/derived_tensors.h"
#include "model/decode/product_tensor.h"
#include "model/decode/stored_tensor.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

bool canMultiply(const Adapter::Target& target, const TensorInfo& down, const TensorInfo& up) {
  if (target.shape.empty() || down.count() == 0 || up.count() == 0 || !isSoundShape(target.shape))
    return false;
  const size_t stackAxes = target.stackAxes;
  const bool hasOneKernel = elementCount(Shape(up.shape.begin() + stackAxes + 2, up.shape.end())) == 1;
  const bool stacksAgree = stackAxes == 0 || up.shape[0] == down.shape[0];
  const bool areMatrices = down.shape.size() == 2 && up.shape.size() == 2;
  return hasOneKernel && stacksAgree && (areMatrices || !target.isEmbedding) &&
         elementCount(target.shape) <= limits::kUpdateValues.most;
}

TensorInfo updateOf(const Adapter::Target& target, const TensorInfo& down, const TensorInfo& up,
                    bool isGguf) {
  const auto open = [=, scale = static_cast<float>(target.scale.value_or(1))] {
    if (!target.isEmbedding) return scaledProduct(openTensor(up), openTensor(down), target.stackAxes, scale);
    // GGUF stores an embedding's A with the tokens first already.
    return scaledProduct(isGguf ? openTensor(down) : transposed(openTensor(down)), transposed(openTensor(up)),
                         0, scale);
  };
  TensorInfo update{.name = target.module + ".lora_update",
                    .dtype = DType::F32,
                    .file = down.file,
                    .fault = down.fault ? down.fault : up.fault};
  update.setShape(target.shape);
  update.bytes = 0;
  const std::string scale = target.scale ? rounded(*target.scale, 6) + " × " : "";
  update.recipe = std::make_shared<Recipe>(
      Recipe{"update", fmt::format("{}B × A, of rank {}", scale, target.rank), {}, open});
  update.caveat = !target.scale         ? "not scaled: alpha is unknown"
                  : target.hasMagnitude ? "before DoRA's rescaling"
                                        : "";
  return update;
}

}  // namespace

void addUpdates(Adapter& adapter, Checkpoint& checkpoint) {
  for (Adapter::Target& target : adapter.targets) {
    if (!target.down || !target.up || !target.isPlainProduct) continue;
    const TensorInfo& down = checkpoint.tensor(*target.down);
    const TensorInfo& up = checkpoint.tensor(*target.up);
    if (!canMultiply(target, down, up)) continue;
    target.update = TensorId(checkpoint.tensors.size() + checkpoint.extras.size());
    checkpoint.extras.push_back(updateOf(target, down, up, checkpoint.isGguf()));
  }
}

}  // namespace loupe
