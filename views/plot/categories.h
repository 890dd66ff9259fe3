#pragma once

#include <QColor>
#include <QPalette>
#include <array>
#include <map>
#include <string>

#include "model/tensor/checkpoint.h"

namespace loupe {

/// Colours for things that differ in kind. None is red, which is kept for faults.
QColor categoryColour(size_t number, const QPalette& palette);

/// Gives each dtype of a checkpoint one colour in every view. The dtype with the most bytes has the first.
class DTypeColours {
public:
  DTypeColours() = default;
  explicit DTypeColours(const Checkpoint& checkpoint);

  QColor of(std::string_view dtype, const QPalette& palette) const;

private:
  std::map<std::string, size_t, std::less<>> ranks_;
};

}  // namespace loupe
