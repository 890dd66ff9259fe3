#pragma once

#include "model/meaning/families/family.h"

namespace loupe {

/// What one axis of a weight is.
struct Dimension {
  std::string meaning;          ///< "8 KV heads × 128"
  std::optional<int64_t> size;  ///< nothing if the settings do not fix it
  std::string source;           ///< the keys that the size comes from
  int64_t groups = 1;           ///< the heads, or other equal parts, along it
  std::string_view flow;        ///< "inputs" or "outputs", in a matrix that multiplies
};

/// In PyTorch's order.
using ExpectedShape = std::vector<Dimension>;

/// Which expected dimension each axis of a shape has. Axes of size 1 may have been added or dropped. Nothing
/// if the ranks differ otherwise.
std::optional<ExpectedShape> alignedWith(const Shape& shape, const ExpectedShape& expected);

/// A tensor as its family knows it, in GGUF's terms whatever its format.
struct KnownRole {
  std::optional<int> layer;
  std::string module;  ///< "attn_q"
  /// Null for a tensor that is neither the module's weight nor its bias, such as packed codes.
  std::shared_ptr<const ExpectedShape> shape;
};

/// Applies the shapes that a model's family gives to its tensors' names.
class FamilyShapes {
public:
  /// The family must outlive this.
  explicit FamilyShapes(const Family& family) : family_(family) {}

  /// Nothing for a name that the family has no shape for.
  std::optional<KnownRole> knownRoleOf(std::string_view name);
  /// The name that a module's weight would have in a model that also has `neighbour`.
  std::optional<std::string> nameOf(std::string_view module, std::optional<int> layer,
                                    std::string_view neighbour);

private:
  const Family& family_;
  /// Experts share their expectation.
  std::map<std::string, std::shared_ptr<const ExpectedShape>> shapes_;
};

}  // namespace loupe
