#include "model/meaning/families/family.h"

#include <re2/re2.h>
#include <algorithm>

#include "model/base/text/text.h"
#include "model/meaning/families/family_files.h"
#include "model/meaning/families/map_file.h"

namespace loupe {

namespace {

std::string statedFamilyName(const Checkpoint* gguf, const JsonTree* config) {
  if (gguf) return architectureOf(*gguf);
  return config ? lowerCase(summaryText(textModelSetting(*config, "model_type").value, 100)) : "";
}

}  // namespace

bool Family::rulesUse(std::string_view size) const {
  return re2::RE2::PartialMatch(text, fmt::format(R"([(,*/+-]{}[),*/+-])", literalPattern(size)));
}

Family familyOf(const Checkpoint* gguf, const JsonTree* config) {
  const Sizes stated{config, gguf};
  const std::string name = statedFamilyName(gguf, config);
  std::optional<Finding> fault;
  for (const FamilyFile& file : familyFiles()) {
    if (std::ranges::count(gguf ? file.architectures() : file.modelTypes(), name) == 0) continue;
    if (!file.clues().empty()) continue;
    try {
      Family family = readLanguageFamily(file, stated);
      // The line that names the model may have a condition, which only the model's settings decide.
      const bool isClaimed = (gguf && name == file.name) || std::ranges::count(family.claimedNames, name) > 0;
      if (!isClaimed) continue;
      family.architecture = gguf ? name : file.name;
      family.fault = fault;
      return family;
    } catch (const Error& error) {
      fault = badSideFile(printable(file.path), error.what());
    }
  }
  Family unknown = readBuiltInParts("common", stated);
  unknown.fault = fault;
  return unknown;
}

Family withUsualNames(Family family) {
  if (family.isKnown() || !family.sizes.gguf) return family;
  return readBuiltInParts("names ffn_norm experts common", family.sizes);
}

}  // namespace loupe
