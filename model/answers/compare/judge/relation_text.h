#pragma once

#include "model/answers/compare/results/comparison.h"

/// A comparison's relation in words. Each of these needs it to have one.
namespace loupe {

/// "B is A without layers 14 to 17", or why that is not known.
std::string relationSentence(const Comparison& comparison);
/// What else has changed in the weights or has not, and what the sentence rests on.
std::vector<std::string> relationDetails(const Comparison& comparison);
/// The grave changes of the prompt and the settings that the sentence does not imply. Empty if there is none.
std::string changesBesideRelation(const Comparison& comparison);

}  // namespace loupe
