#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace loupe {

/// A map file in resources/families or in the user's folder.
struct FamilyFile {
  /// Without ".map". That of a shared part starts with "parts/".
  std::string name;
  /// Empty for a built-in one.
  std::string path;
  std::string_view builtInText;

  bool isBuiltIn() const { return path.empty(); }
  /// Throws an Error if it cannot be read.
  std::string read() const;
  /// Its name, and any that its `architecture` lines add. Here and below, a line counts whatever its
  /// condition.
  std::vector<std::string> architectures() const;
  std::vector<std::string> modelTypes() const;
  /// A file for a part of a diffusion model has some, in lower case. One of them occurs in such a part's
  /// names.
  std::vector<std::string> clues() const;
  /// What such a family's name starts with in metadata.
  std::vector<std::string> statedNames() const;
};

std::string userFamilyFolder();
/// The user's own come first. There are no shared parts among them.
std::vector<FamilyFile> familyFiles();
/// The part of that name, or else the family. Nothing if there is neither.
std::optional<FamilyFile> builtInFileNamed(const std::string& name);
std::optional<FamilyFile> userFileNamed(const std::string& name);

/// The build writes these into the program.
std::span<const std::pair<std::string_view, std::string_view>> builtInMapFiles();

}  // namespace loupe
