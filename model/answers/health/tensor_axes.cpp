#include "model/answers/health/tensor_axes.h"

#include "model/meaning/names/role.h"

namespace loupe {

std::string TensorAxes::meaningOf(size_t axis) const {
  if (hasTokensAlong(axis)) return "tokens";
  if (axis >= dimensions.size()) return {};
  const Dimension& dimension = dimensions[axis];
  return dimension.flow.empty() ? dimension.meaning
                                : fmt::format("{}: {}", dimension.flow, dimension.meaning);
}

int64_t TensorAxes::groupsAlong(size_t axis) const {
  return axis < dimensions.size() ? dimensions[axis].groups : 1;
}

std::optional<std::string> TensorAxes::tokenAt(int64_t row) const {
  if (!tokenizer || row >= tokenizer->size) return std::nullopt;
  return tokenizer->spelling(tokenizer->at(row));
}

bool hasTokenRows(const TensorInfo& tensor, const Tokenizer& tokenizer) {
  // A head with far fewer rows predicts something else.
  return (isTokenEmbedding(tensor.name) || isOutputHead(tensor.name)) && tensor.shape.size() == 2 &&
         2 * tensor.shape.front() >= tokenizer.size;
}

TensorAxes axesOf(const std::shared_ptr<const Examination>& examined, TensorId id) {
  TensorAxes axes;
  if (!examined || positionOf(id) >= std::ssize(examined->checkpoint->tensors)) return axes;
  const TensorInfo& tensor = examined->tensor(id);
  if (const auto& tokenizer = examined->tokenizer; tokenizer && hasTokenRows(tensor, *tokenizer))
    axes.tokenizer = {examined, &*tokenizer};
  if (const auto& expected = examined->expectedShapes[id])
    axes.dimensions = alignedWith(tensor.shape, *expected).value_or(ExpectedShape());
  for (size_t axis = 0; Dimension & dimension : axes.dimensions) {
    const int64_t size = tensor.shape[axis++];
    if (dimension.size.value_or(size) != size || size % dimension.groups != 0) dimension = {};
  }
  return axes;
}

}  // namespace loupe
