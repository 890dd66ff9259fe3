#include "model/compare/setting_changes.h"

#include <algorithm>

#include "model/tensor/text.h"

namespace loupe {
namespace {

using Values = std::array<std::optional<Quantity>, 2>;

/// Each name once, with the definition that counts.
std::vector<Definition> comparedDefinitions(const Sizes& sizes) {
  std::set<std::string> names;
  std::vector<Definition> compared;
  for (const Definition& each : sizes.definitions)
    if (names.insert(each.name).second && each.kind != Definition::Kind::Value)
      compared.push_back(sizes.definitionOf(each.name).value_or(each));
  return compared;
}

bool differ(const Values& values) {
  const auto& [before, after] = values;
  return before && after &&
         (before->word != after->word ||
          static_cast<float>(before->number) != static_cast<float>(after->number));
}

/// In the first layer in which they differ, if there is one.
Values valuesOf(const std::string& name, const Sizes& before, const Sizes& after) {
  constexpr double kMostLayers = 1024;
  Values values{before.find(name), after.find(name)};
  const bool mayVary = values[0] && (!values[1] || values[0]->variesByLayer || values[1]->variesByLayer);
  const double layers =
      mayVary ? std::min(before.find("layers").value_or(Quantity()).number, kMostLayers) : 0;
  for (int layer = 1; layer < layers && !differ(values); ++layer)
    if (Values here{before.find(name, layer), after.find(name, layer)}; here[0] && here[1])
      values = std::move(here);
  return values;
}

std::string subjectOf(const Definition& definition) {
  const std::string meaning = definition.meaning.empty() ? printable(definition.name) : definition.meaning;
  const bool isPlural =
      meaning.substr(0, std::min(meaning.find(" of "), meaning.find(" for "))).ends_with('s');
  return fmt::format("the {}{}", isPlural ? "number of " : "", meaning);
}

std::string statement(const Quantity& value, std::string_view where) {
  return value.isStated ? fmt::format("{} is {} in {}", value.source, value.text(), where)
                        : fmt::format("{} states none, which means {}", where, value.text());
}

void addDifference(const Definition& definition, const Values& values, Severity severity,
                   std::array<std::string_view, 2> places, SideFileDifferences& found) {
  const auto& [before, after] = values;
  if (!before) return;
  const std::string_view effect = severity == Severity::Note
                                      ? "It is not known whether the converter meant that"
                                      : "The two will not give the same output";
  const bool isLost = !after || !after->isStated;
  found.add(
      codes::kSettingChanged, severity,
      isLost ? subjectOf(definition) + " was lost"
             : fmt::format("{} changed from {} to {}", subjectOf(definition), before->text(), after->text()),
      fmt::format("{}, but {}. {}", statement(*before, places[0]),
                  after ? statement(*after, places[1]) : fmt::format("{} states none", places[1]), effect));
}

std::shared_ptr<const MetadataValue> asMetadata(const std::optional<Quantity>& value) {
  if (!value || !value->isStated) return nullptr;
  if (!value->word.empty()) return std::make_shared<MetadataValue>(value->word);
  const auto whole = statedWhole(Scalar(value->number));
  return std::make_shared<MetadataValue>(whole ? Scalar(*whole) : Scalar(static_cast<float>(value->number)));
}

}  // namespace

void compareConvertedSettings(const Family& family, size_t gguf, SideFileDifferences& found) {
  const Sizes before{family.sizes.config, nullptr, family.sizes.definitions};
  const Sizes after{nullptr, family.sizes.gguf, family.sizes.definitions};
  if (before.config->items.empty()) return;
  // An adapter, for one, leaves the settings to its base.
  const bool isWholeModel = family.isKnown() && after.find("layers").has_value();
  for (const Definition& definition : comparedDefinitions(family.sizes)) {
    const Values values = valuesOf(definition.name, before, after);
    const auto& [stated, converted] = values;
    const bool isConverted = converted && converted->isStated;
    if (stated && isConverted) found.convertedKeys.insert(converted->source);
    found.comparedSettings = found.comparedSettings || (stated && stated->isStated && isConverted);
    // A GGUF leaves out the sizes that its tensors show.
    const bool mustBeKept =
        definition.kind == Definition::Kind::Setting && definition.inGguf != "-" && isWholeModel;
    if (!stated || !(isConverted ? differ(values) : mustBeKept && (!converted || differ(values)))) continue;

    // In any family, converters copy the RoPE settings.
    const bool isSure =
        family.isKnown() ? definition.kind != Definition::Kind::Remark : definition.name.starts_with("rope_");
    addDifference(definition, values, isSure ? Severity::Error : Severity::Note, {"config.json", "the GGUF"},
                  found);
    MetadataDifference key{.key = stated->isStated ? stated->source : definition.name,
                           .file = "config.json",
                           .convertedKey = isConverted ? converted->source : ""};
    key.values[1 - gguf] = asMetadata(stated);
    key.values[gguf] = asMetadata(converted);
    if (std::ranges::count(found.keys, key.label(), &MetadataDifference::label) == 0)
      found.keys.push_back(std::move(key));
  }
  for (const std::string& name : isWholeModel ? family.generated : std::vector<std::string>()) {
    if (after.gguf->findTensor(name)) continue;
    found.add(codes::kSettingChanged, Severity::Error, "the RoPE scaling was lost",
              fmt::format("the rope_scaling of config.json becomes the tensor {}, which the GGUF lacks. Long "
                          "texts will go wrong",
                          printable(name)));
    break;
  }
}

void compareSettings(const ModelPair& models, std::span<const MetadataDifference> differences,
                     SideFileDifferences& found) {
  const Sizes& a = models[kA]->family().sizes;
  const Sizes& b = models[kB]->family().sizes;
  found.comparedSettings =
      a.gguf ? a.find("layers") && b.find("layers") : !a.config->items.empty() && !b.config->items.empty();
  // These may be stated under other keys on the two sides, or left to a default.
  std::set<std::string> judged;
  for (const Definition& definition :
       found.comparedSettings ? comparedDefinitions(a) : std::vector<Definition>()) {
    const Values values = valuesOf(definition.name, a, b);
    if (!values[0] || !values[1]) continue;
    if (judged.insert(values[0]->source).second && differ(values))
      addDifference(definition, values, Severity::Error, {"A", "B"}, found);
    judged.insert(values[1]->source);
  }
  for (const MetadataDifference& key : differences) {
    const auto isStated = [&](size_t side) { return key.values[side] && key.values[side]->index() != 0; };
    const bool isSetting = a.gguf ? !key.key.starts_with("tokenizer.")
                                  : key.file == "config.json" || key.file == "adapter_config.json";
    // A config's JSON text may hold a judged key among others.
    const bool isJudged = std::ranges::any_of(
        judged, [&](const std::string& name) { return name == key.key || name.starts_with(key.key + "."); });
    if (!isSetting || isJudged || onlyDescribes(key) || (!a.gguf && !(isStated(kA) && isStated(kB))))
      continue;
    const std::string name = printable(key.key, 100);
    const auto textOf = [&](size_t side) {
      return isStated(side) ? summaryText(*key.values[side], 60) : "absent";
    };
    found.add(codes::kSettingChanged, isStated(kA) ? Severity::Warning : Severity::Note,
              fmt::format("{} {}", name,
                          !isStated(kA)  ? "was added"
                          : isStated(kB) ? "changed"
                                         : "was lost"),
              fmt::format("it is {} in A, and {} in B", textOf(kA), textOf(kB)));
  }
}

}  // namespace loupe
