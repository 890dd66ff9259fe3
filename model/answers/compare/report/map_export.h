#pragma once

#include "model/answers/compare/results/comparison.h"

/// Each throws an Error, and writes nothing, if the file could not be read again or would replace another.
namespace loupe {

/// The user's own rules, and then those that were inferred. It replaces a file that it wrote itself, unless
/// that has been edited since.
void saveLearnedMap(const Comparison& comparison, const std::string& path);

/// Rules as the user typed them, which may be unfinished. It replaces any map file, so ask first.
void saveTypedMap(const std::string& text, const std::string& path);

}  // namespace loupe
