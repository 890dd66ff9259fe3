#include "model/meaning/families/family_files.h"

#include <algorithm>
#include <cstdlib>

#include "model/base/io/repository.h"
#include "model/base/io/user_folders.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/meaning/families/map_file.h"

namespace loupe {
namespace {

constexpr std::string_view kPartsFolder = "parts/";

std::vector<FamilyFile> userFilesIn(const Path& folder) {
  std::vector<FamilyFile> files;
  for (const Path& path : localFiles().list(folder))
    if (lowerCase(path.extension().string()) == ".map")
      files.push_back({lowerCase(path.stem().string()), path.string()});
  return files;
}

/// The words after a keyword, on each line that starts with it. A file that cannot be read has none.
std::vector<std::string> listedAfter(std::string_view keyword, const FamilyFile& file) {
  std::vector<std::string> names;
  try {
    const std::string text = file.read();
    if (text.find(keyword) == std::string::npos) return {};
    for (const std::string& line : linesOfMap(text)) {
      if (line.find(keyword) == std::string::npos) continue;
      const std::vector<std::string> withConditions = wordsOfLine(line);
      std::span words(withConditions);
      while (startsWithCondition(words)) words = words.subspan(2);
      if (words.size() > 1 && words.front() == keyword && !Rule::verbOf(words[1]))
        std::transform(words.begin() + 1, words.end(), std::back_inserter(names), lowerCase);
    }
  } catch (const Error&) {
    return {};
  }
  return names;
}

}  // namespace

std::string FamilyFile::read() const {
  return isBuiltIn() ? std::string(builtInText) : readMapFile(path);
}

std::vector<std::string> FamilyFile::architectures() const {
  std::vector<std::string> names = listedAfter("architecture", *this);
  if (std::ranges::count(names, name) == 0) names.insert(names.begin(), name);
  return names;
}

std::vector<std::string> FamilyFile::modelTypes() const {
  return listedAfter("model_types", *this);
}

std::vector<std::string> FamilyFile::clues() const {
  return listedAfter("clues", *this);
}

std::vector<std::string> FamilyFile::statedNames() const {
  return listedAfter("called", *this);
}

std::string userFamilyFolder() {
  return (userDataFolder() / "tensorloupe/families").string();
}

std::vector<FamilyFile> familyFiles() {
  std::vector<FamilyFile> files = userFilesIn(userFamilyFolder());
  for (const auto& [name, text] : builtInMapFiles())
    if (!name.starts_with(kPartsFolder)) files.push_back({.name = std::string(name), .builtInText = text});
  return files;
}

std::optional<FamilyFile> builtInFileNamed(const std::string& name) {
  for (const std::string& wanted : {fmt::format("{}{}", kPartsFolder, name), name})
    for (const auto& [builtIn, text] : builtInMapFiles())
      if (builtIn == wanted) return FamilyFile{.name = wanted, .builtInText = text};
  return std::nullopt;
}

std::optional<FamilyFile> userFileNamed(const std::string& name) {
  for (const Path& folder : {Path(userFamilyFolder()) / kPartsFolder, Path(userFamilyFolder())})
    for (const FamilyFile& file : userFilesIn(folder))
      if (file.name == name) return file;
  return std::nullopt;
}

}  // namespace loupe
