#pragma once

#include <optional>
#include <string>

#include "model/meaning/families/expression.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// One thing that a converter does to a tensor. docs/families.md defines each.
struct Transform {
  // clang-format off
  enum class Kind : uint8_t {
    Transpose, Permute, Unpermute, Regroup, Ungroup, Swap, Reorder,  // move values
    Add, Scale, NegExp,                                        // change them
    Reshape, Trim, Pad,                                        // change the shape
    Half, Part, Every, Pick, Slice,                            // take a piece
    Expert, Join, Into,                                        // say where in the partner it goes
  };
  // clang-format on

  /// For each position along an axis of the result, the one that it comes from.
  struct Positions {
    size_t axis = 0;
    int64_t count = 0;
    std::function<int64_t(int64_t)> at;
  };

  Kind kind = Kind::Transpose;
  std::vector<double> arguments;

  template <class... Numbers>
  static Transform of(Kind kind, Numbers... numbers) {
    return {kind, {static_cast<double>(numbers)...}};
  }
  /// The kind that text such as "permute(heads)" names. Throws an Error if it names none.
  static Kind kindOf(std::string_view text);
  /// Reads text such as "permute(heads)". Gives nothing if a size is unknown, and throws an Error for text
  /// that is no transform.
  static std::optional<Transform> parse(std::string_view text, const QuantityLookup& lookUp);
  std::string text() const;
  int64_t whole(size_t argument) const { return static_cast<int64_t>(arguments[argument]); }

  bool calculates() const { return kind >= Kind::Add && kind <= Kind::NegExp; }
  /// Whether it only chooses or reshapes values, and neither moves nor changes them.
  bool selects() const { return kind >= Kind::Reshape; }
  bool takesPiece() const { return kind >= Kind::Half; }
  bool isOfPartner() const { return kind >= Kind::Expert; }

  /// Nothing unless it works along one axis, and fits the shape.
  std::optional<Positions> positionsIn(const Shape& shape) const;
  /// Nothing if it does not apply to that shape.
  std::optional<Shape> shapeAfter(Shape shape) const;
  /// The shape must be one that it applies to.
  TensorPtr apply(TensorPtr tensor) const;
};

using Transforms = std::vector<Transform>;

/// Passes over any that do not apply.
Shape shapeAfter(const Transforms& transforms, Shape shape);
/// A negative axis counts from the last.
std::optional<size_t> axisIn(const Shape& shape, int64_t axis);

}  // namespace loupe
