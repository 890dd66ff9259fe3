#pragma once

#include "model/answers/compare/judge/evidence.h"

/// What a sound conversion has cost, and what the comparison of it cannot have seen.
namespace loupe {

/// Over all measured pairs together, and relative to A. Nothing if there is no such pair.
std::optional<double> overallErrorOf(const Comparison& comparison);
/// The same over the pairs that the importance matrix covers, each in proportion to its size.
std::optional<double> overallWeightedErrorOf(const Comparison& comparison);

/// "in 101 MiB with an error of 0.062"
std::string lossText(const Comparison& comparison);
/// Empty unless the GGUF has a type that gains from an importance matrix, and names none.
std::string importanceText(const Comparison& comparison);
/// "a change of under 23% in one of them would go unseen"
std::string unseenChangeText(std::span<const Pair* const> pairs);
/// How far the test of order went. Empty if nothing is quantised.
std::string limitsOfTestText(const Evidence& evidence);

}  // namespace loupe
