#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "model/meaning/open/model.h"

namespace loupe {

/// Works out from a config, and from the shapes of the weights, what the converter would write.
class ConvertedKeys {
public:
  /// The model must outlive this.
  explicit ConvertedKeys(const Model& model) : model_(model) {}

  /// The formula is in the sizes of the model's family. Throws an Error if what it rests on is unsound.
  std::optional<Quantity> evaluate(std::string_view formula, int layer);

private:
  using RowsByLayer = std::map<int, int64_t>;

  void refuseAbsurdKeysBehind(std::string_view name);
  /// Of the weight that becomes this GGUF module, or 0 if the layer has none.
  int64_t rowsOf(std::string_view module, int layer);
  RowsByLayer findRowsOf(std::string_view module) const;

  const Model& model_;
  std::set<std::string, std::less<>> checkedNames_;
  std::map<std::string, RowsByLayer, std::less<>> rowsByModule_;
};

}  // namespace loupe
