#include "model/answers/compare/settings/setting_changes.h"

#include <algorithm>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/families/family_files.h"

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
  const auto& [first, second] = values;
  const bool mayVary = first && (!second || first->variesByLayer || second->variesByLayer);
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

/// Other settings may go with the shapes of tensors, so only a RoPE base is safe to copy.
Edits fixFor(const Definition& definition, const Quantity& before, const Checkpoint* gguf) {
  const std::string key = definition.inGguf.substr(0, definition.inGguf.find('|'));
  if (!gguf || !key.starts_with("rope.freq_base") || !before.word.empty()) return {};
  return {Edit::set(fmt::format("{}.{}", architectureOf(*gguf), key),
                    exactText(static_cast<float>(before.number)))};
}

/// `gguf` is the changed side, if it is one.
void addDifference(const Definition& definition, const Values& values, Severity severity,
                   std::array<std::string_view, 2> places, const Checkpoint* gguf,
                   SideFileDifferences& found) {
  const auto& [before, after] = values;
  if (!before) return;
  const std::string_view effect = severity == Severity::Note
                                      ? "It is not known whether the converter meant that"
                                      : "The two will not give the same output";
  const bool isLost = !after || !after->isStated;
  found.areUnrelated |= definition.kind == Definition::Kind::Size && !isLost;
  found.add(
      definition.name, codes::kSettingChanged, severity,
      isLost ? subjectOf(definition) + " was lost"
             : fmt::format("{} changed from {} to {}", subjectOf(definition), before->text(), after->text()),
      fmt::format("{}, but {}. {}", statement(*before, places[0]),
                  after ? statement(*after, places[1]) : fmt::format("{} states none", places[1]), effect),
      fixFor(definition, *before, gguf));
}

std::shared_ptr<const MetadataValue> asMetadata(const std::optional<Quantity>& value) {
  if (!value || !value->isStated) return nullptr;
  if (!value->word.empty()) return std::make_shared<MetadataValue>(value->word);
  const auto whole = statedWhole(Scalar(value->number));
  return std::make_shared<MetadataValue>(whole ? Scalar(*whole) : Scalar(static_cast<float>(value->number)));
}

/// A GGUF may leave out the other sizes, which its tensors show or which have a default.
bool mustBeKept(const Definition& definition, const Sizes& gguf) {
  if (definition.inGguf == "-" || definition.kind == Definition::Kind::Remark) return false;
  return definition.kind == Definition::Kind::Setting || isAmong(definition.name, "hidden context") ||
         (definition.name == "main_layers" && !gguf.find("layers")) ||
         (definition.name == "experts_used" && gguf.find("experts"));
}

void listKey(const Definition& definition, const Values& values, size_t gguf, SideFileDifferences& found) {
  const auto sourceOf = [](const std::optional<Quantity>& value, const std::string& otherwise) {
    return value && value->isStated ? value->source : otherwise;
  };
  MetadataDifference key{.key = sourceOf(values[0], definition.name),
                         .file = "config.json",
                         .convertedKey = sourceOf(values[1], "")};
  key.values[1 - gguf] = asMetadata(values[0]);
  key.values[gguf] = asMetadata(values[1]);
  if (std::ranges::count(found.keys, key.label(), &MetadataDifference::label) == 0)
    found.keys.push_back(std::move(key));
}

/// The GGUF's own family has no eye for the settings of another.
void compareArchitectures(const Family& family, const Sizes& before, SideFileDifferences& found) {
  const std::string type = lowerCase((*before.config)["model_type"].text());
  std::string usual;
  for (const FamilyFile& file : familyFiles()) {
    if (std::ranges::count(file.modelTypes(), type) == 0) continue;
    // A variant, such as "nemotron_h_moe", goes on from the plain name.
    if (std::ranges::count(file.architectures(), family.architecture) > 0 ||
        family.architecture.starts_with(file.name))
      return;
    usual = file.name;
  }
  found.areUnrelated |= !usual.empty();
  if (!usual.empty())
    found.add("architecture", codes::kSettingChanged, Severity::Error,
              fmt::format("a {} was written as {}", printable(type), family.architecture),
              fmt::format("its architecture should be {}, and llama.cpp will run it as another model",
                          printable(usual)));
}

/// Whether null is a value of this key that switches a feature off. For most keys it only asks the class to
/// work the value out.
bool isSwitchedOffByNull(std::string_view key, const Model& model) {
  for (const Facts::Row& row : facts("models", "switched off by null").rows()) {
    if (row.front() != split(key, '.').back()) continue;
    const bool hasOwnSwitch = row.size() > 1;
    return !hasOwnSwitch || statedFlag(model.settings()[row.back()].value) != false;
  }
  return false;
}

/// What a side's loader takes for a key that differs. Nothing if that is not known.
std::optional<MetadataValue> valueInForce(const MetadataDifference& key, const Model& model, size_t side) {
  const bool mayBeNull = key.file == "config.json" && isSwitchedOffByNull(key.key, model);
  if (const auto& stated = key.values[side]) {
    const bool isNull = std::holds_alternative<std::monostate>(*stated);
    return !isNull || mayBeNull ? std::optional(*stated) : std::nullopt;
  }
  SettingValue setting;
  if (key.file == "config.json") setting = configSetting(model.sideFiles().settings(key.file), key.key);
  if (key.file == "adapter_config.json") setting = peftSetting(model.sideFiles().settings(key.file), key.key);
  return setting.isDefault() ? std::optional(setting.value) : std::nullopt;
}

/// Whether llama.cpp would run the model just the same without that key.
bool isRedundant(const std::string& key, const MetadataValue& value, const Model& model) {
  const std::string ownPrefix = architectureOf(*model.stored()) + '.';
  if (!key.starts_with(ownPrefix))
    return !facts("llama_cpp", "groups of keys").lists(split(key, '.').front());

  const std::string_view name = std::string_view(key).substr(ownPrefix.size());
  if (const SettingValue absent = ggufSetting(Checkpoint(), name); absent.isDefault())
    return statedNumber(absent.value) == statedNumber(value);
  for (const Facts::Row& row : facts("llama_cpp", "redundant values").rows()) {
    if (row.front() != name) continue;
    const std::optional<double> number = statedNumber(value);
    if (!number) return lowerCase(summaryText(value, 20)) == row.back();
    const std::optional<Quantity> implied = model.family().sizes.evaluate(row.back());
    return implied && implied->number == *number;
  }
  return false;
}

void compareStatedKey(const MetadataDifference& key, const ModelPair& models, SideFileDifferences& found) {
  const bool isGguf = models[kA]->stored()->isGguf();
  const bool isOfComponent = key.file.find('/') != std::string::npos;
  const bool isSetting = isGguf ? !key.key.starts_with("tokenizer.")
                                : isAmong(key.file, "config.json adapter_config.json") || isOfComponent;
  if (!isSetting || onlyDescribes(key)) return;
  const std::array values{valueInForce(key, *models[kA], kA), valueInForce(key, *models[kB], kB)};
  const auto& [before, after] = values;
  // Saving a config again writes its defaults out, so a key on one side alone says nothing.
  if (!isGguf && (!before || !after || areEqual(*before, *after))) return;
  if (before && !after && isRedundant(key.key, *before, *models[kA])) return;

  const auto textOf = [&](size_t side) {
    const std::optional<MetadataValue>& value = values[side];
    if (!value) return std::string("absent");
    return summaryText(*value, 60) + (key.values[side] ? "" : " by default");
  };
  const std::string_view deed = before && after ? "changed" : key.fate();
  found.add(key.key, codes::kSettingChanged, before ? Severity::Warning : Severity::Note,
            fmt::format("{}{} {}", printable(key.key, 100),
                        isOfComponent ? " in " + printable(key.file, 100) : "", deed),
            fmt::format("it is {} in A, and {} in B", textOf(kA), textOf(kB)));
}

/// A config names its kind of scaling. A GGUF holds some kinds as tensors.
std::string ropeScalingOf(const Model& model) {
  for (const TensorInfo& tensor : model.stored()->tensors)
    if (model.stored()->isGguf() && tensor.name.starts_with("rope_")) return "in its rope_ tensors";
  const std::string kind = model.family().sizes.find("rope_kind").value_or(Quantity()).word;
  return isAmong(kind, "default mrope") || kind.empty() ? "none" : printable(kind, 50);
}

/// Where the converted side's class is not known, a setting that it lacks is taken to have the value that
/// most models default to.
void compareOneSided(const Definition& definition, const Values& values, const JsonTree& convertedConfig,
                     SideFileDifferences& found) {
  const auto isKnownClass = [](const JsonTree& model) {
    return findFacts("transformers", lowerCase(model["model_type"].text())) != nullptr;
  };
  const bool hasOwnClass = !convertedConfig["auto_map"]["AutoConfig"].text().empty();
  if (!hasOwnClass && (isKnownClass(convertedConfig) || isKnownClass(convertedConfig["text_config"]))) return;
  const Checkpoint blank;
  const auto usual = Sizes{nullptr, &blank, {definition}}.find(definition.name);
  if (definition.kind == Definition::Kind::Setting && values[0].value_or(Quantity()).isStated &&
      differ({values[0], usual}))
    addDifference(definition, values, Severity::Warning, {"A", "B"}, nullptr, found);
}

}  // namespace

void compareConvertedSettings(const Family& family, size_t gguf, SideFileDifferences& found) {
  const Sizes before{family.sizes.config, nullptr, family.sizes.definitions};
  const Sizes after{nullptr, family.sizes.gguf, family.sizes.definitions};
  if (before.config->items.empty()) return;
  // An adapter, for one, leaves the settings to its base.
  const bool isWholeModel =
      family.isKnown() && (after.find("layers") || after.gguf->findTensor("token_embd.weight"));
  if (isWholeModel) compareArchitectures(family, before, found);
  for (const Definition& definition : comparedDefinitions(family.sizes)) {
    const Values values = valuesOf(definition.name, before, after);
    const auto& [stated, converted] = values;
    if (!stated) continue;
    if (converted && converted->isStated) {
      found.convertedKeys.insert(converted->source);
      found.comparedSettings |= stated->isStated;
    } else if (!isWholeModel || !mustBeKept(definition, after)) {
      continue;
    }
    // What the config leaves to its default cannot be lost. It only counts against another value.
    if (!converted && stated->isLoadersDefault) continue;
    if (converted && !differ(values)) continue;
    // In any family, converters copy the RoPE settings.
    const bool isSure =
        family.isKnown() ? definition.kind != Definition::Kind::Remark : definition.name.starts_with("rope_");
    addDifference(definition, values, isSure ? Severity::Error : Severity::Note, {"config.json", "the GGUF"},
                  after.gguf, found);
    listKey(definition, values, gguf, found);
  }
  const auto lost = std::ranges::find_if(
      family.generated, [&](const std::string& name) { return !after.gguf->findTensor(name); });
  if (isWholeModel && lost != family.generated.end())
    found.add("rope_scaling", codes::kSettingChanged, Severity::Error, "the RoPE scaling was lost",
              fmt::format("the rope_scaling of config.json becomes the tensor {}, which the GGUF lacks. Long "
                          "texts will go wrong",
                          printable(*lost)));
}

void compareSettings(const ModelPair& models, std::span<const MetadataDifference> differences,
                     SideFileDifferences& found) {
  const Sizes& source = models[kA]->family().sizes;
  const Sizes& converted = models[kB]->family().sizes;
  found.comparedSettings = source.gguf ? source.find("layers") && converted.find("layers")
                                       : !source.config->items.empty() && !converted.config->items.empty();
  const std::array scalings{ropeScalingOf(*models[kA]), ropeScalingOf(*models[kB])};
  if (found.comparedSettings && scalings[kA] != scalings[kB])
    found.add("rope_scaling", codes::kSettingChanged, Severity::Error,
              scalings[kB] == "none" ? "the RoPE scaling was lost" : "the RoPE scaling changed",
              fmt::format("it is {} in A, and {} in B", scalings[kA], scalings[kB]));
  // These may be stated under other keys on the two sides, or left to a default.
  std::set<std::string> judged;
  for (const Definition& definition :
       found.comparedSettings ? comparedDefinitions(source) : std::vector<Definition>()) {
    const Values values = valuesOf(definition.name, source, converted);
    const auto& [before, after] = values;
    if (!after && !source.gguf) compareOneSided(definition, values, *converted.config, found);
    if (!before || !after) continue;
    if (judged.insert(before->source).second && differ(values))
      addDifference(definition, values, Severity::Error, {"A", "B"}, converted.gguf, found);
    judged.insert(after->source);
  }
  for (const MetadataDifference& key : differences) {
    // A config's JSON text may hold a judged key among others.
    const auto isWithin = [&](const std::string& name) {
      return name == key.key || name.starts_with(key.key + ".");
    };
    if (std::ranges::none_of(judged, isWithin)) compareStatedKey(key, models, found);
  }
}

}  // namespace loupe
