#pragma once

#include "model/answers/compare/judge/verdict.h"

namespace loupe {

/// For a conversion in which many rounded tensors differ more than one rounding explains, while all others
/// are as they should be. That is seldom damage, and the order of the values tells the other causes apart.
/// Nothing if the comparison is not like that.
std::optional<Verdict> verdictOnFurtherChange(const Comparison& comparison, const Evidence& evidence);

}  // namespace loupe
