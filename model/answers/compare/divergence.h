#pragma once

#include "model/answers/compare/verdict.h"

/// Where a port first goes wrong, from two dumps of its activations.
namespace loupe {

/// Dumps are often widened before they are saved, so their dtype does not tell how the model rounded.
double sampledRounding(const Tensor& tensor, const Work& work);

/// Sets `divergence`, and gives the pair that jumps a suspicion.
void traceDivergence(Comparison& comparison);

/// "in the order of their names"
std::string_view orderText(Divergence::Order order);

/// Nothing unless they are dumps whose values differ.
std::optional<Verdict> verdictOnDumps(const Comparison& comparison);

}  // namespace loupe
