#include "model/meaning/families/family.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/meaning/families/family_files.h"
#include "model/meaning/families/map_file.h"

namespace loupe {

Family familyOf(const Checkpoint* gguf, const JsonTree* config) {
  const Sizes stated{config, gguf};
  const std::string name = gguf     ? architectureOf(*gguf)
                           : config ? lowerCase(summaryText(stated.inConfig("model_type").second, 100))
                                    : "";
  std::optional<Finding> fault;
  for (const FamilyFile& file : familyFiles()) {
    if (std::ranges::count(gguf ? file.architectures() : file.modelTypes(), name) == 0) continue;
    if (!file.clues().empty()) continue;
    try {
      Family family = readMap(file.read() + "\nuse common", stated);
      family.architecture = gguf ? name : file.name;
      family.fault = fault;
      return family;
    } catch (const Error& error) {
      fault = badSideFile(printable(file.path), error.what());
    }
  }
  Family unknown = readMap("use common", stated);
  unknown.fault = fault;
  return unknown;
}

Family withUsualNames(Family family) {
  if (family.isKnown() || !family.sizes.gguf) return family;
  return readMap("use names ffn_norm experts common", family.sizes);
}

}  // namespace loupe
