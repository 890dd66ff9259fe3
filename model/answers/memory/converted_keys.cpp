#include "model/answers/memory/converted_keys.h"

#include "model/base/text/text.h"

namespace loupe {

std::optional<Quantity> ConvertedKeys::evaluate(std::string_view formula, int layer) {
  return loupe::evaluate(formula, [&](std::string_view name) -> std::optional<Quantity> {
    if (name.starts_with(kRowsOf))
      return Quantity{.number = static_cast<double>(rowsOf(name.substr(kRowsOf.size()), layer))};
    refuseAbsurdKeysBehind(name);
    return model_.family().sizes.find(name, layer);
  });
}

/// A family passes over such a size as if it were absent, and the usual one would then take its place.
void ConvertedKeys::refuseAbsurdKeysBehind(std::string_view name) {
  constexpr double kLargestKey = 1 << 28;
  if (!checkedNames_.emplace(name).second) return;
  const Sizes& sizes = model_.family().sizes;
  for (const std::string& key : sizes.keysBehind(name)) {
    const MetadataValue value = configSetting(*sizes.config, key).value;
    if (const auto number = statedNumber(value); number && (*number < 0 || *number > kLargestKey))
      throw Error("{} is {}, which no model has", printable(key, 100), summaryText(value, 40));
  }
}

int64_t ConvertedKeys::rowsOf(std::string_view module, int layer) {
  auto known = rowsByModule_.find(module);
  if (known == rowsByModule_.end()) known = rowsByModule_.emplace(module, findRowsOf(module)).first;
  const auto rows = known->second.find(layer);
  return rows == known->second.end() ? 0 : rows->second;
}

ConvertedKeys::RowsByLayer ConvertedKeys::findRowsOf(std::string_view module) const {
  const Checkpoint& checkpoint = *model_.unpacked();
  if (countOf(checkpoint.findings, Severity::Error) > 0)
    throw Error("only the weights tell the kinds of its layers, and some are missing or damaged");
  RowsByLayer rows;
  for (const LayerGrid::Stack& stack : model_.roles().grid().stacks) {
    for (const LayerGrid::Row& row : stack.rows) {
      // The tensors of a row differ only in their layer, so one of them is renamed for all.
      const auto& [firstLayer, firstItems] = *row.cells.begin();
      const auto renaming =
          model_.family().firstRenaming(checkpoint.tensor(TensorId(firstItems.front())).name);
      if (!renaming || renaming->target != fmt::format("blk.{}.{}.weight", firstLayer, module)) continue;
      for (const auto& [layer, items] : row.cells)
        if (const Shape& shape = checkpoint.tensor(TensorId(items.front())).shape; !shape.empty())
          rows[layer] = shape.front();
    }
  }
  return rows;
}

}  // namespace loupe
