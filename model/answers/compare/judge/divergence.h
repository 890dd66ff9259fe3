#pragma once

#include "model/answers/compare/judge/verdict.h"

/// Where a port first goes wrong, from two dumps of its activations.
namespace loupe {

/// Sets `divergence`, and gives the pair that jumps a suspicion.
void traceDivergence(Comparison& comparison);

/// "in the order of their names"
std::string_view orderText(Divergence::Order order);

/// Nothing unless they are dumps whose values differ.
std::optional<Verdict> verdictOnDumps(const Comparison& comparison);

}  // namespace loupe
