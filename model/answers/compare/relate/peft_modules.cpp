#include "model/answers/compare/relate/peft_modules.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

const JsonTree& configOf(const Model& model) {
  return model.sideFiles().settings("config.json");
}

/// The first words of the rows that go on to list this model type.
std::vector<std::string_view> wordsForType(std::string_view type, std::string_view heading) {
  std::vector<std::string_view> words;
  for (const Facts::Row& row : facts("modules", heading).rows())
    if (std::ranges::count(std::span(row).subspan(1), type) > 0) words.push_back(row.front());
  return words;
}

}  // namespace

PeftModules::PeftModules(const Model& model)
    : loadedNames_(configOf(model)), type_(lowerCase(configOf(model)["model_type"].text())) {
  const std::vector<JsonTree>& classes = configOf(model)["architectures"].items;
  if (!classes.empty()) class_ = classes.front().text();
  const std::vector<std::string_view> prefixes = wordsForType(type_, "prefixes of base models");
  if (prefixes.empty()) return;
  basePrefix_ = fmt::format("{}.", prefixes.front());
  isPrefixStored_ = std::ranges::any_of(model.stored()->tensors, [&](const TensorInfo& tensor) {
    return tensor.name.starts_with(basePrefix_);
  });
}

std::vector<LoadedName> PeftModules::of(const std::string& stored) const {
  if (isRefused(stored)) return {};
  std::vector<LoadedName> names = renamed(stored);
  for (LoadedName& each : names) {
    std::optional<std::string> name = withPrefixOfClass(each.name);
    if (!name) return {};
    each.name = *std::move(name);
  }
  return names;
}

std::vector<LoadedName> PeftModules::renamed(const std::string& stored) const {
  std::vector<LoadedName> names = loadedNames_.of(stored);
  names.push_back({stored});
  if (names.size() == 1) return names;

  const Facts::Row* row = facts("modules", "loaded names").rowMatching(class_);
  if (row == nullptr) return {};
  const Pattern real(fmt::format("^(?:{})$", row->at(1)));
  std::erase_if(
      names, [&](const LoadedName& each) { return each.isAssembled || !real.replaceFirst(each.name, ""); });
  const bool arePieces = std::ranges::all_of(names, &LoadedName::isRearranged);
  if (names.size() > 1 && !arePieces) return {};
  return names;
}

std::optional<std::string> PeftModules::withPrefixOfClass(const std::string& name) const {
  if (class_.empty()) return name;
  const bool hasHead = facts("modules", "classes with a head").matches(class_);
  if (basePrefix_.empty()) {
    const bool lacksPrefix = hasHead && facts("modules", "starts of bare names").matches(name);
    return lacksPrefix ? std::nullopt : std::optional(name);
  }
  if (hasHead == isPrefixStored_) return name;
  if (hasHead) return basePrefix_ + name;
  return name.starts_with(basePrefix_) ? std::optional(name.substr(basePrefix_.size())) : std::nullopt;
}

bool PeftModules::isRefused(std::string_view name) const {
  // transformers fuses a layer's experts as it loads them, and most routers are no linear layers.
  if (splitAtLayer(name).expert || moduleKindOf(name) == ModuleKind::Router) return true;
  if (!name.ends_with(".weight") || Tags(name).has(Tag::Embedding)) return true;
  const std::string_view module = split(withoutWeightEnding(name), '.').back();
  return facts("modules", "not linear").matches(name) ||
         std::ranges::count(wordsForType(type_, "refused by peft"), module) > 0;
}

}  // namespace loupe
