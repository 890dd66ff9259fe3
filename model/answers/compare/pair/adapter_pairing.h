#pragma once

#include "model/answers/compare/pair/matcher.h"

/// Two adapters are the same if their updates are, however those are named, factored and scaled.
namespace loupe {

bool areAdapters(const ModelPair& models);

/// Pairs the factors of the targets that are one module under two names. `family` is that of a GGUF side.
void pairFactors(Matcher& matcher, Comparison& comparison, const Family& family);

/// Empty if that side is no adapter.
const std::vector<Adapter::Target>& targetsOf(const Comparison& comparison, size_t side);

/// The relative RMSE in the start of the first rows. Infinite if the sides cannot be set against each other.
double sampledError(const Match& match, const Work& work);
/// Far above any rounding of factors, and far below what another factoring or order of rows gives.
inline constexpr double kAlikeError = 0.05;

}  // namespace loupe
