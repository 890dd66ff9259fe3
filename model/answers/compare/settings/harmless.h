#pragma once

#include "model/answers/compare/settings/ledger.h"
#include "model/base/tensor/metadata.h"

/// What resources/facts says may differ without changing a model's output.
namespace loupe {

/// Nothing unless that section of harmless.txt has a row for the name.
std::optional<Outcome> harmlessBy(std::string_view section, std::string_view name);

enum class SettingsReader : uint8_t { Transformers, LlamaCpp };

/// Whether the two are equal, or are words or lists of words that mean the same to that reader.
bool meanTheSame(const MetadataValue& a, const MetadataValue& b, SettingsReader reader);

}  // namespace loupe
