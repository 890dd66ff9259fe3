#pragma once

#include "model/base/facts/facts.h"
#include "model/meaning/families/setting_value.h"

namespace loupe {

/// A section of facts with rows "KEY DEFAULT" and "ALIAS = KEY". A default of "?" is not known.
class Defaults {
public:
  /// Null stands for a loader whose defaults are not known.
  explicit Defaults(const Facts* section);

  /// All the names under which the loader takes it, its own first.
  std::vector<std::string_view> namesOf(std::string_view key) const;
  SettingValue find(std::string_view key) const;
  /// Whether the loader takes it, under that name or another.
  bool lists(std::string_view key) const;

private:
  std::span<const Facts::Row> rows_;
};

}  // namespace loupe
