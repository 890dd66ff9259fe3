#pragma once

#include <optional>
#include <string_view>

#include "model/answers/compare/judge/verdict.h"

/// Where in a comparison there is something to look at. Pairs are given by their numbers.
namespace loupe {

/// By the name or the label of either side.
std::optional<int> pairNamed(const Comparison& comparison, std::string_view name);
/// The first pair with the fault that the headline names, or else the first that stands out.
std::optional<int> suspectPair(const Comparison& comparison, const Verdict& verdict);
/// The weight of that layer whose error is furthest above the usual.
std::optional<int> worstPairOfLayer(const Comparison& comparison, int layer);
/// The input that shows the first grave change that has one. Null if none has.
const PromptInput* exampleInput(const Comparison& comparison);
/// Whether it is a key behind the first grave change, which is the one that the headline names.
bool isKeyOfVerdict(const Comparison& comparison, const MetadataDifference& difference);

}  // namespace loupe
