#include "views/parts/pages/view.h"

#include "model/live/items/qt_text.h"

namespace loupe {

QString TensorState::titleOfAxis(size_t axis) const {
  const std::string meaning = axes.meaningOf(axis);
  return qt(fmt::format("dim {} ({}){}{}", axis, plane.shape[axis], meaning.empty() ? "" : ", ", meaning));
}

QString TensorState::tokenAt(const Index& index) const {
  return index.empty() ? QString() : withBlanksVisible(axes.tokenAt(index.front()).value_or(""));
}

}  // namespace loupe
