#include "model/answers/health/loaded_names.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr size_t kLongestRenamedName = 300;
constexpr size_t kMostLoadedNames = 64;

/// The starts of a name that may be those of a model within the model: "", "model.", "model.vision_tower.".
std::vector<std::string_view> enclosingModulesOf(std::string_view name) {
  constexpr size_t kDeepest = 4;
  std::vector<std::string_view> modules{""};
  for (size_t dot = name.find('.'); dot != std::string_view::npos && modules.size() < kDeepest;
       dot = name.find('.', dot + 1)) {
    if (parseNumber<int>(split(name.substr(dot + 1), '.').front())) break;
    modules.push_back(name.substr(0, dot + 1));
  }
  return modules;
}

}  // namespace

LoadedNames::LoadedNames(const JsonTree& config) {
  std::set<std::string_view> added;
  addSectionsOf(config, added);
}

void LoadedNames::addSectionsOf(const JsonTree& config, std::set<std::string_view>& added) {
  const std::map<std::string_view, Deed> deeds{{"rename", Deed::Rename},
                                               {"or", Deed::RenameOtherwise},
                                               {"tie", Deed::Tie},
                                               {"split", Deed::Split},
                                               {"assemble", Deed::Assemble}};
  const std::string type = lowerCase(config["model_type"].text());
  for (const Facts::Row& ofType : facts("renamings", "types").rows()) {
    if (ofType.front() != type) continue;
    for (const std::string_view heading : std::span(ofType).subspan(1)) {
      if (!added.insert(heading).second) continue;
      Section& section = sections_.emplace_back();
      for (const Facts::Row& row : facts("renamings", heading).rows())
        section.push_back({deeds.at(row[0]), Pattern(row[1]), {row.begin() + 2, row.end()}});
    }
  }
  for (const JsonTree& part : config.items)
    if (part.kind == JsonTree::Kind::Object) addSectionsOf(part, added);
}

std::vector<LoadedName> LoadedNames::renamedWithin(std::string_view module, const LoadedName& before,
                                                   const Section& section) {
  std::vector<LoadedName> after;
  std::string inner = before.name.substr(module.size());
  bool wasRenamed = false;
  for (const auto& [deed, pattern, replacements] : section) {
    if (deed != Deed::Rename && (deed != Deed::RenameOtherwise || wasRenamed)) continue;
    std::optional<std::string> renamed = pattern.replaceFirst(inner, replacements.front());
    wasRenamed = renamed.has_value();
    if (renamed) inner = *std::move(renamed);
  }
  after.push_back({std::string(module) + inner, before.piece, before.isAssembled});

  for (const auto& [deed, pattern, replacements] : section) {
    if (deed == Deed::Rename || deed == Deed::RenameOtherwise) continue;
    for (size_t number = 0; number < replacements.size(); ++number) {
      const std::optional<std::string> made = pattern.replaceFirst(inner, replacements[number]);
      if (!made) break;
      LoadedName& name = after.emplace_back(before);
      name.name = std::string(module) + *made;
      name.isAssembled = name.isAssembled || deed == Deed::Assemble;
      if (deed == Deed::Split)
        name.piece.push_back(Transform::of(Transform::Kind::Part, 0, number, replacements.size()));
    }
  }
  return after;
}

std::vector<LoadedName> LoadedNames::of(const std::string& stored) const {
  if (stored.size() > kLongestRenamedName || !isUtf8(stored)) return {};
  std::vector<LoadedName> names{{stored}};
  const auto add = [&](LoadedName name) {
    const auto isSame = [&](const LoadedName& other) {
      return other.name == name.name && other.isRearranged() == name.isRearranged();
    };
    if (names.size() < kMostLoadedNames && std::ranges::none_of(names, isSame))
      names.push_back(std::move(name));
  };
  for (const Section& section : sections_) {
    for (const LoadedName& before : std::vector(names))
      for (const std::string_view module : enclosingModulesOf(before.name))
        std::ranges::for_each(renamedWithin(module, before, section), add);
  }
  names.erase(names.begin());
  return names;
}

}  // namespace loupe
