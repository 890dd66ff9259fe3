#pragma once

#include "model/meaning/adapter/adapter.h"

namespace loupe {

/// Fills in what the names alone tell.
Adapter gatherFactors(const Checkpoint& checkpoint);

std::string_view withoutPeftWrapper(std::string_view name);
/// Whether it is added to a weight or a bias as it is.
bool namesDifference(std::string_view word);

}  // namespace loupe
