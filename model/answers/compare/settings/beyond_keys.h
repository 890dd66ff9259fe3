#pragma once

#include "model/meaning/open/model.h"

namespace loupe {

/// Gives a family's formulas the names that start with `kRowsOf`, `kValueOf` or `kInProcessor`. The GGUF's
/// tensors stand for the source's, since each is compared with its partner anyway.
class BeyondKeys {
public:
  BeyondKeys(const Model& source, const Checkpoint& gguf);

  std::optional<Quantity> operator()(std::string_view name, int layer) const;

private:
  double rowsOf(std::string_view module, int layer) const;
  std::optional<double> valueOf(std::string_view name, int layer) const;
  /// The name is that of a list, with the number of an item.
  std::optional<double> itemOfProcessor(std::string_view name) const;

  std::map<std::string_view, const TensorInfo*> inGguf_;
  std::map<std::pair<int, std::string>, const TensorInfo*> singleValues_;
  FlatSettings processor_;
};

}  // namespace loupe
