#pragma once

#include "model/answers/compare/pair/matcher.h"

namespace loupe {

/// Why a rule says that a tensor has no partner. Empty if none does.
std::string statedReasonFor(const TensorInfo& tensor, std::span<const Family* const> families);

/// Adds a pair with one side for each tensor, or rest of a tensor, that has no partner, and explains those
/// that it can. Of the families, the first that says anything counts.
void listUnpaired(Comparison& comparison, const Inventory& inventory, size_t side,
                  std::span<const Family* const> families);

}  // namespace loupe
