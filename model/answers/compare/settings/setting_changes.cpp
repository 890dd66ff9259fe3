#include "model/answers/compare/settings/setting_changes.h"

#include <algorithm>

#include "model/answers/compare/settings/defined_settings.h"
#include "model/answers/compare/settings/harmless.h"
#include "model/answers/compare/settings/remaining_keys.h"
#include "model/base/text/text.h"
#include "model/meaning/families/config_class.h"

namespace loupe {
namespace {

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

/// A key of a config, with the class that reads it: that of the nearest object around it with a `model_type`.
struct KeyOfClass {
  ConfigClass owner;
  std::string key;
};

KeyOfClass ownerOf(const JsonTree& config, const std::string& path) {
  const size_t dot = path.find('.');
  const JsonTree& part = config[path.substr(0, dot)];
  if (dot != std::string::npos && !part["model_type"].text().empty())
    return {{config, part}, path.substr(dot + 1)};
  const bool isFlat = config["text_config"].items.empty();
  const ConfigClass outer(config, config);
  // Older configs of a model with several parts have the text model's keys at the top.
  return {isFlat && outer.ignores(path) ? ConfigClass::ofTextModel(config) : outer, path};
}

/// What a side's loader takes for a key that differs. Nothing if that is not known.
std::optional<MetadataValue> valueInForce(const MetadataDifference& key, const Model& model, size_t side) {
  const JsonTree& file = model.sideFiles().settings(key.file);
  SettingValue setting;
  if (key.file == "adapter_config.json") setting = peftSetting(file, key.key);
  if (key.file.ends_with("config.json") && setting.key.empty()) setting = configSetting(file, key.key);
  const auto& stated = key.values[side];
  if (!stated && (setting.isDefault() || setting.isStated())) return setting.value;
  if (!stated) {
    const auto [owner, ownKey] = ownerOf(file, key.key);
    const SettingValue ofPart =
        ownKey != key.key && owner.hasKnownDefaults() ? owner.defaultOf(ownKey) : setting;
    return ofPart.isDefault() && !key.key.starts_with("text_config.") ? std::optional(ofPart.value)
                                                                      : std::nullopt;
  }
  if (stated->index() != 0) return *stated;
  const auto [owner, ownKey] = ownerOf(file, key.key);
  const bool isNullAValue =
      isSwitchedOffByNull(key.key, model) || key.file == "adapter_config.json" ||
      (owner.defaultOf(ownKey).isDefault() && owner.defaultOf(ownKey).value.index() == 0);
  return isNullAValue ? std::optional(*stated) : std::nullopt;
}

/// A config names its kind of scaling. A GGUF holds some kinds as tensors.
std::string ropeScalingOf(const Model& model) {
  for (const TensorInfo& tensor : model.stored()->tensors)
    if (model.stored()->isGguf() && tensor.name.starts_with("rope_")) return "in its rope_ tensors";
  const std::string kind = model.family().sizes.find("rope_kind").value_or(Quantity()).word;
  return isAmong(kind, "default mrope") || kind.empty() ? "none" : printable(kind, 50);
}

Sizes asLoaderReads(Sizes sizes) {
  sizes.unreadKeys = UnreadKeys::AreAbsent;
  return sizes;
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
    if (std::optional<Outcome> harmless = harmlessBy("keys", key.key)) return *std::move(harmless);
    if (isAmongKeys(key, changedKeys_)) return Outcome::changed();
    const std::array values{valueInForce(key, *models_[kA], kA), valueInForce(key, *models_[kB], kB)};
    const auto& [before, after] = values;
    if (before && after && meanTheSame(*before, *after, Loader::Transformers)) return Outcome::kept();
    if (isIgnoredByBoth(key)) return Outcome::harmless("transformers does not read it");
    // Saving a config again respells keys, and writes out what its class has worked out.
    const bool isOnBothSides = key.values[kA] && key.values[kB] && before && after;
    if (!isOnBothSides && isAmongKeys(key, equalKeys_)) return Outcome::kept();
    if (before && after) return report(key, values);

    const std::optional<MetadataValue>& known = before ? before : after;
    if (!known || known->index() == 0) return Outcome::kept();
    const auto [owner, ownKey] = ownerOf(models_[kA]->sideFiles().settings(key.file), key.key);
    if (owner.effectOf(ownKey) == ConfigClass::Effect::OtherTensors) return Outcome::kept();
    return Outcome::unchecked(onlyOneStatesIt(before ? kA : kB));
  }

  const ModelPair& models_;
  Sizes before_;
  Sizes after_;
  /// The keys that the definitions read, by whether those came out equal.
  std::set<std::string> equalKeys_;
  std::set<std::string> changedKeys_;
  SideFileDifferences& found_;
};

}  // namespace

void compareSettings(const ModelPair& models, std::span<const MetadataDifference> differences,
                     SideFileDifferences& found) {
  SettingsComparer comparer(models, found);
  comparer.compareDefinitions();
  for (const MetadataDifference& key : differences) comparer.compareKey(key);
}

}  // namespace loupe
