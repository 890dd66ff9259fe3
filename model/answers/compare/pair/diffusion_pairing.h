#pragma once

#include "model/answers/compare/pair/matcher.h"

namespace loupe {

/// Pairs two diffusion models part by part, whichever layout and prefixes each has. Gives the rules that
/// explain what is left, such as a part that one side lacks. Does nothing if neither is a conversion of the
/// other, since their names then pair as they are.
Family pairDiffusionModels(Matcher& matcher, Comparison& comparison);

bool areDiffusionModels(const ModelPair& models);

}  // namespace loupe
