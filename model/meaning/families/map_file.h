#pragma once

#include "model/meaning/families/family.h"
#include "model/meaning/families/family_files.h"

/// The text of map files, which docs/families.md describes.
namespace loupe {

/// Reads a text of the user's. `known` has the model's settings, by which conditions are decided, and any
/// definitions that rank below the text's own. Throws an Error that names the line at fault, whether its
/// condition holds or not.
Family readMap(std::string_view text, const Sizes& known = {});
/// The same for the file of a language model, which the lines that all such families share follow.
Family readLanguageFamily(const FamilyFile& file, const Sizes& known = {});
/// The same for the file of a diffusion model, whose `first` and `last` lines look among the tensors' names.
Family readDiffusionFamily(const FamilyFile& file, const Sizes& known, std::span<const std::string> names);
/// Only the built-in parts or families of these names, which have spaces between them.
Family readBuiltInParts(std::string_view names, const Sizes& known = {});

/// Throws an Error if the file cannot be a map file.
std::string readMapFile(const std::string& path);
std::vector<std::string> linesOfMap(std::string_view text);
/// Split at spaces, except within double quotes, where two quotes stand for one. A comment is left out.
std::vector<std::string> wordsOfLine(std::string_view line);
/// Whether a line starts with `if` or `unless` and a condition.
bool startsWithCondition(std::span<const std::string> words);

/// In quotes if it needs them.
std::string asMapWord(std::string text);
/// The pattern that matches just this text, and the target that gives just this text.
std::string literalPattern(std::string_view text);
std::string literalTarget(std::string_view text);
/// The line that pairs just these two names.
std::string ruleForNames(std::string_view from, std::string_view to);

}  // namespace loupe
