#pragma once

#include "model/families/hyperparameters.h"
#include "model/families/rules.h"

namespace loupe {

/// What one axis of a weight is.
struct Dimension {
  std::string meaning;          ///< "8 KV heads × 128"
  std::optional<int64_t> size;  ///< nothing if the hyperparameters do not fix it
  std::string source;           ///< the keys that the size comes from
  int64_t groups = 1;           ///< the heads, or other equal parts, along it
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

/// Applies the tables of a model's family to its tensors' names.
class FamilyTables {
public:
  explicit FamilyTables(const Hyperparameters& hyperparameters);

  /// Nothing for a name that the family does not have.
  std::optional<KnownRole> roleOf(std::string_view name);
  /// Whether the name is of something that is no weight, and that a sound model may have or lack.
  bool isOptional(std::string_view name) const;
  /// The name that a module's weight would have. `wrapper` is the prefix that the model's other names have.
  std::optional<std::string> nameOf(std::string_view module, std::optional<int> layer,
                                    std::string_view wrapper);

private:
  const Hyperparameters& hyperparameters_;
  Rules rules_;
  /// Experts share their expectation.
  std::map<std::string, std::shared_ptr<const ExpectedShape>> shapes_;
};

}  // namespace loupe
