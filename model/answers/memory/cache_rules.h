#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "model/answers/memory/converted_keys.h"

namespace loupe {

/// The formulas of resources/facts/caches.txt, applied to one model.
class CacheRules {
public:
  /// Throws an Error if its architecture has none. The model must outlive this.
  explicit CacheRules(const Model& model);

  /// Throws an Error, which names the `meaning`, unless the settings give a whole number up to `most`.
  int64_t count(std::string_view name, int layer, std::string_view meaning, int64_t most);
  bool holds(std::string_view name, int layer, std::string_view meaning);

private:
  using Formulas = std::map<std::string_view, std::string_view>;

  void addSection(std::string_view heading);
  std::optional<Quantity> find(std::string_view name, int layer);
  std::optional<double> statedKey(std::string_view key, int layer) const;
  std::optional<double> convertedKey(std::string_view key, int layer);

  const Settings& settings_;
  ConvertedKeys converted_;
  Formulas rules_;
  Formulas keysFromConfig_;
};

}  // namespace loupe
