#pragma once

#include "model/answers/compare/pair/matcher.h"

/// Two adapters are the same if their updates are, however those are named, factored and scaled.
namespace loupe {

bool areAdapters(const ModelPair& models);

/// Pairs the factors of the targets that are one module under two names. `family` is that of a GGUF side.
void pairFactors(Matcher& matcher, Comparison& comparison, const Family& family);

/// Needs the factors paired. Where they differ but their updates agree, the updates are paired in their
/// place. Any other difference of scale becomes a change of the settings.
void compareScales(Comparison& comparison, const Work& work);

}  // namespace loupe
