#pragma once

#include "model/meaning/open/model.h"

namespace loupe {

/// The model that adapter_config.json says an adapter was trained on.
struct NamedBase {
  /// Printable.
  std::string name;
  /// Its folder on this computer, or in the Hugging Face cache. Empty if it is in neither place.
  std::string path;

  /// The name, and where it is if that adds anything.
  std::string text() const;
  bool is(const Model& model) const;
};

/// Nothing if the adapter names none. It uses no network.
std::optional<NamedBase> namedBaseOf(const Model& adapter);

}  // namespace loupe
