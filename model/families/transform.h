#pragma once

#include <optional>
#include <string>

#include "model/decode/tensor.h"

namespace loupe {

/// The head counts that a rule can refer to by name.
struct HeadCounts {
  int64_t heads = 0;
  int64_t keyValueHeads = 0;
};

/// One thing that a converter does to a tensor. docs/compare.md defines each.
struct Transform {
  enum class Kind : uint8_t { Transpose, Permute, Unpermute, Regroup, Ungroup, Add, Scale, Half, Expert };

  Kind kind = Kind::Transpose;
  double amount = 0;

  /// Reads text such as "permute(heads)". Throws an Error for anything else.
  static Transform parse(std::string_view text, const HeadCounts& counts);
  std::string text() const;

  /// Whether it picks a part of a tensor, rather than change its values.
  bool selects() const { return kind >= Kind::Half; }
  /// Nothing if it does not apply to that shape.
  std::optional<Shape> shapeAfter(Shape shape) const;
  /// The shape must be one that it applies to.
  TensorPtr apply(TensorPtr tensor) const;
};

}  // namespace loupe
