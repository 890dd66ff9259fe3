#pragma once

#include "model/answers/health/loaded_names.h"
#include "model/meaning/open/model.h"

namespace loupe {

/// Where PEFT finds a model's stored weights once transformers has loaded it as the class in its config. The
/// facts are in resources/facts/modules.txt.
class PeftModules {
public:
  explicit PeftModules(const Model& model);

  /// The weights that a stored one becomes: one, or several if the loader cuts it up. Empty if their names
  /// are not certain, or PEFT cannot adapt them.
  std::vector<LoadedName> of(const std::string& stored) const;

private:
  std::vector<LoadedName> renamed(const std::string& stored) const;
  /// Nothing if the class has no such weight, or its prefix is not known.
  std::optional<std::string> withPrefixOfClass(const std::string& name) const;
  bool isRefused(std::string_view name) const;

  LoadedNames loadedNames_;
  std::string type_;
  /// Empty if the config names none.
  std::string class_;
  /// With its dot. Empty if it is not known.
  std::string basePrefix_;
  bool isPrefixStored_ = false;
};

}  // namespace loupe
