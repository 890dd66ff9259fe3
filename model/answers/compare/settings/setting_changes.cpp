#include "model/answers/compare/settings/setting_changes.h"

#include <algorithm>

#include "model/answers/compare/settings/defined_settings.h"
#include "model/answers/compare/settings/harmless.h"
#include "model/answers/compare/settings/keys_in_force.h"
#include "model/answers/compare/settings/remaining_keys.h"
#include "model/base/text/text.h"
#include "model/meaning/families/config_class.h"

namespace loupe {
namespace {

/// A config names its kind of scaling. A GGUF holds some kinds as tensors.
std::string ropeScalingOf(const Model& model) {
  for (const TensorInfo& tensor : model.stored()->tensors)
    if (model.stored()->isGguf() && tensor.name.starts_with("rope_")) return "in its rope_ tensors";
  const std::string kind = model.family().sizes.find("rope_kind").value_or(Quantity()).word;
  if (kind == "su") return "longrope";
  return isAmong(kind, "default mrope") || kind.empty() ? "none" : printable(kind, 50);
}

Sizes asLoaderReads(Sizes sizes) {
  sizes.unreadKeys = UnreadKeys::AreAbsent;
  return sizes;
}

void compareStatedPacking(const ModelPair& models, SideFileDifferences& found) {
  const bool isInA = models[kA]->hasUnannouncedPacking();
  if (isInA == models[kB]->hasUnannouncedPacking()) return;
  found.add(
      "quantization_config", codes::kSettingChanged, Severity::Error, "the quantization_config was lost",
      fmt::format(
          "{} has packed weights, but its config.json does not say so. A loader will refuse them, or take "
          "their codes for the weights",
          isInA ? "A" : "B"));
}

class SettingsComparer {
public:
  SettingsComparer(const ModelPair& models, SideFileDifferences& found)
      : models_(models),
        before_(asLoaderReads(models[kA]->family().sizes)),
        after_(asLoaderReads(models[kB]->family().sizes)),
        found_(found) {}

  /// These may be stated under other keys on the two sides, or left to a default.
  void compareDefinitions() {
    found_.comparedSettings = isGguf() ? before_.find("layers") && after_.find("layers")
                                       : !before_.config->items.empty() && !after_.config->items.empty();
    if (!found_.comparedSettings) return;
    compareKindsOfScaling();
    std::set<std::string> reported;
    for (const SettingPair& pair : settingPairsOf(before_, after_)) {
      if (!pair.after && !isGguf()) compareOneSided(pair);
      if (!pair.before || !pair.after || !restsOnKnownValues(pair)) continue;
      const bool isNews = pair.differs() && !followsFromChangedKey(pair.definition);
      if (isNews) addSettingChange(pair, Severity::Error, {"A", "B"}, after_.gguf, found_);
      for (const Sizes* side : {&before_, &after_})
        for (std::string key : side->keysBehind(pair.definition.name))
          (pair.differs() ? changedKeys_ : equalKeys_).insert(std::move(key));
    }
  }

  /// Those that no definition has found changed. They end as one, since one key may hold them all as JSON
  /// text.
  void compareRopeKeys() {
    if (isGguf() || !found_.comparedSettings) return;
    const std::array sides{ropeKeysOf(*before_.config), ropeKeysOf(*after_.config)};
    for (const size_t side : {kA, kB}) {
      for (const auto& [name, leaf] : sides[side]) {
        const auto& [path, value] = leaf;
        const auto other = sides[1 - side].find(name);
        Outcome outcome;
        if (changedKeys_.contains(path) || ropeOutcome_.standing == Standing::Changed)
          outcome = Outcome::changed();
        else if (other == sides[1 - side].end() && !equalKeys_.contains(path))
          outcome = Outcome::unchecked(onlyOneStatesIt(side));
        else if (other != sides[1 - side].end() &&
                 !meanTheSame(value, other->second.second, SettingsReader::Transformers))
          outcome = reportRopeKey(name, value, other->second.second);
        if (outcome.standing > ropeOutcome_.standing) ropeOutcome_ = std::move(outcome);
      }
    }
  }

  void compareKey(const MetadataDifference& key) {
    if (isGguf() ? isComparedWithTokenizer(key.key) : !isOfSettingsFile(key)) return;
    const std::string item = key.file.empty() ? key.key : sideKey(key.file, key.key);
    if (!found_.ledger.has(item))
      found_.ledger.settle(item, isGguf() ? outcomeInGgufs(key) : outcomeInFiles(key));
  }

private:
  bool isGguf() const { return before_.gguf != nullptr; }

  /// Whether it is of a file of settings that both sides have.
  bool isOfSettingsFile(const MetadataDifference& key) const {
    const auto hasFile = [&](const ModelPtr& model) {
      return !model->sideFiles().settings(key.file).items.empty();
    };
    const bool holdsSettings =
        isAmong(key.file, "config.json adapter_config.json model_index.json") || isOfComponent(key);
    return holdsSettings && std::ranges::all_of(models_, hasFile);
  }

  static bool isOfComponent(const MetadataDifference& key) { return key.file.find('/') != std::string::npos; }

  /// A formula ends in the value that most classes take, which is a guess for a class of unknown defaults.
  bool restsOnKnownValues(const SettingPair& pair) const {
    const auto isKnown = [&](const std::optional<Quantity>& value, const Sizes& side) {
      return isGguf() || (value && !value->hasFallback) ||
             ConfigClass::ofTextModel(*side.config).hasKnownDefaults();
    };
    return isKnown(pair.before, before_) && isKnown(pair.after, after_);
  }

  /// Another number of heads also gives them another size, which needs no finding of its own.
  bool followsFromChangedKey(const Definition& definition) const {
    return std::ranges::any_of(before_.keysBehind(definition.name), [&](const std::string& key) {
      return changedKeys_.contains(key) && !equalKeys_.contains(key);
    });
  }

  void compareKindsOfScaling() {
    const std::array scalings{ropeScalingOf(*models_[kA]), ropeScalingOf(*models_[kB])};
    const bool differ = scalings[kA] != scalings[kB];
    if (differ)
      found_.add("rope_scaling", codes::kSettingChanged, Severity::Error,
                 scalings[kB] == "none" ? "the RoPE scaling was lost" : "the RoPE scaling changed",
                 fmt::format("it is {} in A, and {} in B", scalings[kA], scalings[kB]));
    for (const Sizes* side : {&before_, &after_})
      for (std::string key : side->keysBehind("rope_kind"))
        (differ ? changedKeys_ : equalKeys_).insert(std::move(key));
  }

  /// Where B's class is not known, a setting that it lacks is taken to have the value that most models
  /// default to.
  void compareOneSided(const SettingPair& pair) {
    if (ConfigClass::ofTextModel(*after_.config).hasKnownDefaults()) return;
    const Checkpoint blank;
    SettingPair withUsual = pair;
    withUsual.after = Sizes{nullptr, &blank, {pair.definition}}.find(pair.definition.name);
    const bool isStated = pair.before && pair.before->isStated;
    if (pair.definition.kind != Definition::Kind::Setting || !isStated || !withUsual.differs()) return;
    addSettingChange(pair, Severity::Warning, {"A", "B"}, nullptr, found_);
    changedKeys_.merge(before_.keysBehind(pair.definition.name));
  }

  Outcome report(const MetadataDifference& key, const std::array<std::optional<MetadataValue>, 2>& values) {
    const auto textOf = [&](size_t side) {
      const std::optional<MetadataValue>& value = values[side];
      if (!value) return std::string("absent");
      return summaryText(*value, 60) + (key.values[side] ? "" : " by default");
    };
    const std::string_view deed = values[kA] && values[kB] ? "changed" : key.fate();
    found_.add(key.key, codes::kSettingChanged, Severity::Warning,
               fmt::format("{}{} {}", printable(key.key, 100),
                           isOfComponent(key) ? " in " + printable(key.file, 100) : "", deed),
               fmt::format("it is {} in A, and {} in B", textOf(kA), textOf(kB)));
    return Outcome::changed();
  }

  Outcome reportRopeKey(const std::string& name, const MetadataValue& before, const MetadataValue& after) {
    const auto stated = std::make_shared<const MetadataValue>();
    return report({.key = name, .values = {stated, stated}}, {before, after});
  }

  /// The settings that are used for decoding show in the values, but others change how a loader computes.
  bool areQuantisedByOneMethod() const {
    const auto methodOf = [](const Sizes& side) {
      return (*side.config)["quantization_config"]["quant_method"].text();
    };
    return !methodOf(before_).empty() && methodOf(before_) == methodOf(after_);
  }

  Outcome outcomeInGgufs(const MetadataDifference& key) {
    if (changedKeys_.contains(key.key)) return Outcome::changed();
    const size_t holder = key.values[kA] ? kA : kB;
    const Checkpoint& gguf = *models_[holder]->stored();
    if (key.values[kA] && key.values[kB]) {
      if (std::optional<Outcome> idle = idleKeyOf(gguf, key.key)) return *std::move(idle);
    } else {
      if (equalKeys_.contains(key.key)) return Outcome::kept();
      if (std::optional<Outcome> needless = needlessKeyOf(gguf, holder == kA ? before_ : after_, key.key))
        return *std::move(needless);
    }
    const auto valueOf = [&](size_t side) {
      return key.values[side] ? std::optional(*key.values[side]) : std::nullopt;
    };
    return report(key, {valueOf(kA), valueOf(kB)});
  }

  /// Whether a definition reads it. The key may be an object, whose JSON text holds such keys among others.
  static bool isAmongKeys(const MetadataDifference& key, const std::set<std::string>& keys) {
    const auto next = keys.lower_bound(key.key + ".");
    return key.file == "config.json" &&
           (keys.contains(key.key) || (next != keys.end() && next->starts_with(key.key + ".")));
  }

  bool isIgnoredByBoth(const MetadataDifference& key) const {
    return std::ranges::all_of(models_, [&](const ModelPtr& model) {
      const auto [owner, ownKey] = ownerOf(model->sideFiles().settings(key.file), key.key);
      return owner.ignores(ownKey) || owner.hasNoUseFor(ownKey);
    });
  }

  Outcome outcomeInFiles(const MetadataDifference& key) {
    if (key.file == "config.json" && isOfRope(key.key)) return ropeOutcome_;
    if (key.key.starts_with("quantization_config.") && areQuantisedByOneMethod())
      return harmlessBy("keys of packing", key.key)
          .value_or(
              Outcome::unchecked("it differs, and may change how a loader computes with the same weights"));
    if (std::optional<Outcome> harmless = harmlessBy("keys", key.key)) return *std::move(harmless);
    if (isAmongKeys(key, changedKeys_)) return Outcome::changed();
    const std::array values{valueInForce(key, *models_[kA], kA), valueInForce(key, *models_[kB], kB)};
    const auto& [before, after] = values;
    if (before && after && meanTheSame(*before, *after, SettingsReader::Transformers)) return Outcome::kept();
    if (isIgnoredByBoth(key)) return Outcome::harmless("transformers does not read it");
    // Saving a config again respells keys, and writes out what its class has worked out.
    const bool isOnBothSides = key.values[kA] && key.values[kB] && before && after;
    if (!isOnBothSides && isAmongKeys(key, equalKeys_)) return Outcome::kept();
    if (before && after) return report(key, values);

    const std::optional<MetadataValue>& known = before ? before : after;
    if (!known || known->index() == 0) return Outcome::kept();
    const auto [owner, ownKey] = ownerOf(models_[kA]->sideFiles().settings(key.file), key.key);
    if (owner.effectOf(ownKey) == ConfigClass::Effect::OtherTensors) return Outcome::kept();
    return harmlessBy("sizes that are worked out", ownKey)
        .value_or(Outcome::unchecked(onlyOneStatesIt(before ? kA : kB)));
  }

  const ModelPair& models_;
  Sizes before_;
  Sizes after_;
  /// The keys that the definitions read, by whether those came out equal.
  std::set<std::string> equalKeys_;
  std::set<std::string> changedKeys_;
  Outcome ropeOutcome_;
  SideFileDifferences& found_;
};

}  // namespace

void compareSettings(const ModelPair& models, std::span<const MetadataDifference> differences,
                     SideFileDifferences& found) {
  SettingsComparer comparer(models, found);
  comparer.compareDefinitions();
  comparer.compareRopeKeys();
  compareStatedPacking(models, found);
  for (const MetadataDifference& key : differences) comparer.compareKey(key);
}

}  // namespace loupe
