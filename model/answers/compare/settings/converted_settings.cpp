#include "model/answers/compare/settings/converted_settings.h"

#include <algorithm>

#include "model/answers/compare/settings/beyond_keys.h"
#include "model/answers/compare/settings/defined_settings.h"
#include "model/answers/compare/settings/rope_changes.h"
#include "model/base/text/text.h"
#include "model/meaning/families/config_class.h"
#include "model/meaning/families/family_files.h"
#include "model/meaning/families/llama_cpp_keys.h"

namespace loupe {
namespace {

std::shared_ptr<const MetadataValue> asMetadata(const std::optional<Quantity>& value) {
  if (!value || !value->isStated) return nullptr;
  if (!value->word.empty()) return std::make_shared<MetadataValue>(value->word);
  const auto whole = statedWhole(Scalar(value->number));
  return std::make_shared<MetadataValue>(whole ? Scalar(*whole) : Scalar(static_cast<float>(value->number)));
}

class ConversionComparer {
public:
  ConversionComparer(const Family& family, const Model& source, size_t sourceSide, SideFileDifferences& found)
      : family_(family),
        gguf_(*family.sizes.gguf),
        beyondKeys_(source, gguf_),
        before_{family.sizes.config, nullptr, family.sizes.definitions, UnreadKeys::AreAbsent,
                std::cref(beyondKeys_)},
        after_{nullptr, &gguf_, family.sizes.definitions, UnreadKeys::AreAbsent, std::cref(beyondKeys_)},
        sourceSide_(sourceSide),
        // A projector or a part of a model, for one, leaves most settings to another file.
        isWholeModel_(family.isKnown() && (after_.find("layers") || gguf_.findTensor("token_embd.weight"))),
        found_(found) {}

  void run() {
    if (isWholeModel_) compareArchitectures();
    for (const SettingPair& pair : settingPairsOf(before_, after_)) compare(pair);
    settleWhatRulesApply();
    if (!isWholeModel_) return;
    reportMissingKeys();
    compareRope(family_, before_, after_, found_);
  }

private:
  /// The GGUF's own family has no eye for the settings of another.
  void compareArchitectures() {
    const std::string type = lowerCase((*before_.config)["model_type"].text());
    std::string usual;
    for (const FamilyFile& file : familyFiles()) {
      if (std::ranges::count(file.modelTypes(), type) == 0) continue;
      // A variant, such as "nemotron_h_moe", goes on from the plain name.
      if (std::ranges::count(file.architectures(), family_.architecture) > 0 ||
          family_.architecture.starts_with(file.name))
        return;
      usual = file.name;
    }
    if (usual.empty()) return;
    found_.areUnrelated = true;
    found_.add("architecture", codes::kSettingChanged, Severity::Error,
               fmt::format("a {} was written as {}", printable(type), family_.architecture),
               fmt::format("its architecture should be {}, and llama.cpp will run it as another model",
                           printable(usual)));
  }

  /// A GGUF may leave out the other sizes, which its tensors show.
  bool mustBeStated(const Definition& definition) const {
    if (definition.inGguf == "-" || definition.kind == Definition::Kind::Remark) return false;
    if (definition.kind == Definition::Kind::Setting) return true;
    if (definition.name == "experts_used" && after_.find("experts")) return true;
    const std::string_view ownKey = split(definition.inGguf, '|').front();
    const bool isLayerCount = definition.name == "main_layers" && !after_.find("layers");
    return isLayerCount || std::ranges::count(missingKeys_, fullGgufKey(architectureOf(gguf_), ownKey)) > 0;
  }

  /// A formula ends in the value that most classes take. That is a guess for a class whose defaults are
  /// unknown.
  bool isGuess(const Quantity& value) const {
    return value.hasFallback && !ConfigClass::ofTextModel(*before_.config).hasKnownDefaults();
  }

  /// Those that no setting of the source has shown to be lost.
  void reportMissingKeys() {
    for (const std::string& key : missingKeys_)
      if (!reportedKeys_.contains(key))
        found_.add(key, codes::kSettingChanged, Severity::Error, printable(key) + " is absent",
                   "llama.cpp refuses the model without it");
  }

  void compare(const SettingPair& pair) {
    const auto& [definition, before, after, layer, isBuiltIn] = pair;
    if (!before) return;
    const bool isInGguf = after && after->isStated;
    if (isInGguf) {
      found_.convertedKeys.insert(after->source);
      found_.comparedSettings |= before->isStated;
    }
    if (!isInGguf && !isWholeModel_) return;
    if (after && !pair.differs()) return settle(definition, Outcome::kept());
    if (isGuess(*before)) return;
    // What the config leaves to its default cannot be lost. It only counts against another value.
    if (!after && (before->isLoadersDefault || !mustBeStated(definition))) {
      if (definition.kind == Definition::Kind::Size && family_.isKnown())
        settleKeysBehind(definition.name, before_, Outcome::kept(), found_.ledger);
      return;
    }
    reportDifference(pair);
  }

  void reportDifference(const SettingPair& pair) {
    const Definition& definition = pair.definition;
    const bool isRemark = definition.kind == Definition::Kind::Remark;
    // In any family, converters copy the RoPE settings.
    const bool isSure = family_.isKnown() ? !isRemark : definition.name.starts_with("rope_");
    addSettingChange(pair, isSure ? Severity::Error : Severity::Note, {"config.json", "the GGUF"}, &gguf_,
                     found_);
    listKey(pair);
    reportedKeys_.merge(after_.keysBehind(definition.name));
    if (isSure)
      settle(definition, Outcome::changed());
    else if (isRemark)
      settle(definition, Outcome::harmless("the converter is known to write another value"));
    else
      settle(definition, Outcome::unchecked("it differs, and the family is not known"));
  }

  void settle(const Definition& definition, const Outcome& outcome) {
    for (const Sizes* side : {&before_, &after_})
      settleKeysBehind(definition.name, *side, outcome, found_.ledger);
  }

  void listKey(const SettingPair& pair) {
    const auto sourceOf = [](const std::optional<Quantity>& value, const std::string& otherwise) {
      return value && value->isStated ? value->source : otherwise;
    };
    MetadataDifference key{.key = sourceOf(pair.before, pair.definition.name),
                           .file = "config.json",
                           .convertedKey = sourceOf(pair.after, "")};
    key.values[sourceSide_] = asMetadata(pair.before);
    key.values[1 - sourceSide_] = asMetadata(pair.after);
    if (std::ranges::count(found_.keys, key.label(), &MetadataDifference::label) == 0)
      found_.keys.push_back(std::move(key));
  }

  /// A converter may multiply a setting into the weights, where the comparison of values then sees it.
  void settleWhatRulesApply() {
    for (const Definition& definition : family_.sizes.definitions)
      if (definition.kind == Definition::Kind::Value && family_.rulesUse(definition.name))
        settleKeysBehind(definition.name, before_, Outcome::kept(), found_.ledger);
  }

  const Family& family_;
  const Checkpoint& gguf_;
  BeyondKeys beyondKeys_;
  Sizes before_;
  Sizes after_;
  std::vector<std::string> missingKeys_ = missingKeysOf(gguf_);
  std::set<std::string> reportedKeys_;
  size_t sourceSide_;
  bool isWholeModel_;
  SideFileDifferences& found_;
};

}  // namespace

void compareConvertedSettings(const Family& family, const ModelPair& models, size_t source,
                              SideFileDifferences& found) {
  if (!family.sizes.config->items.empty()) ConversionComparer(family, *models[source], source, found).run();
}

}  // namespace loupe
