#include "views/parts/pages/view.h"

#include "model/answers/health/examination.h"
#include "model/base/tensor/region.h"
#include "model/live/items/qt_text.h"

namespace loupe {

QString TensorState::titleOfAxis(size_t axis) const {
  const std::string meaning = axes.meaningOf(axis);
  return qt(fmt::format("dim {} ({}){}{}", axis, plane.shape[axis], meaning.empty() ? "" : ", ", meaning));
}

QString TensorState::tokenAt(const Index& index) const {
  return index.empty() ? QString() : withBlanksVisible(axes.tokenAt(index.front()).value_or(""));
}

std::optional<Location> rowOfToken(const Examination& examined, int64_t token) {
  const std::optional<TensorId> embedding = examined.embedding;
  if (!embedding) return std::nullopt;
  const TensorInfo& tensor = examined.tensor(*embedding);
  if (tensor.shape.size() != 2 || token >= tensor.shape[0] || tensor.shape[1] == 0) return std::nullopt;
  return Location{.tensor = tensor.name,
                  .view = View::Channels,
                  .index = indexText(Index{token, 0}),
                  .tensorId = embedding};
}

}  // namespace loupe
