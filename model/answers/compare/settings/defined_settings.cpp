#include "model/answers/compare/settings/defined_settings.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {
namespace {

SettingPair pairOf(Definition definition, const Sizes& before, const Sizes& after) {
  constexpr double kMostLayers = 1024;
  const std::string name = definition.name;
  SettingPair first{std::move(definition), before.find(name), after.find(name)};
  if (!first.before) return first;
  const bool varies = first.before->variesByLayer || (first.after && first.after->variesByLayer);
  if (varies && first.differs()) first.layer = 0;
  if (first.differs() || (first.after && !varies)) return first;

  // A size that the first layer lacks is stated as 0, and so is not known there.
  const std::optional<Quantity> stated =
      before.find("layers") ? before.find("layers") : after.find("main_layers");
  const double layers = std::min(stated.value_or(Quantity()).number, kMostLayers);
  for (int layer = 1; layer < layers; ++layer) {
    SettingPair here{first.definition, before.find(name, layer), after.find(name, layer), layer};
    if (here.differs()) return here;
    if (!first.after) first.after = here.after ? here.before : std::nullopt;
  }
  return first;
}

/// A formula with a test in it reads badly, so then the keys behind it are named in its place.
void nameKeysInPlaceOfFormula(std::optional<Quantity>& value, std::string_view name, const Sizes& side) {
  if (!value || !value->isStated || !containsAny(value->source, "< = %")) return;
  std::vector<std::string> keys;
  for (const std::string& key : side.keysBehind(name))
    if (value->source.find(key) != std::string::npos) keys.push_back(printable(key, 100));
  value->source = keys.empty() ? "" : "what follows from " + listed(std::move(keys), 3);
}

bool areFlags(const Quantity& a, const Quantity& b) {
  const auto isZeroOrOne = [](const Quantity& value) { return value.number == 0 || value.number == 1; };
  return (a.isFlag || b.isFlag) && isZeroOrOne(a) && isZeroOrOne(b);
}

std::string statementOf(const Quantity& value, const std::string& text, std::string_view where) {
  if (value.source.empty()) return fmt::format("it is {} by the tensors", text);
  return value.isStated ? fmt::format("{} is {} in {}", value.source, text, where)
                        : fmt::format("{} states none, which means {}", where, text);
}

/// Other settings may go with the shapes of tensors, so only a RoPE base is safe to copy.
Edits fixFor(const Definition& definition, const Quantity& before, const Checkpoint* gguf) {
  const std::string key = definition.inGguf.substr(0, definition.inGguf.find('|'));
  if (!gguf || !key.starts_with("rope.freq_base") || !before.word.empty()) return {};
  return {Edit::set(fmt::format("{}.{}", architectureOf(*gguf), key),
                    exactText(static_cast<float>(before.number)))};
}

}  // namespace

bool SettingPair::differs() const {
  return before && after && (before->word != after->word || !areEqualInF32(before->number, after->number));
}

std::string SettingPair::subject() const {
  const std::string meaning = definition.meaning.empty() ? printable(definition.name) : definition.meaning;
  size_t endOfNoun = meaning.size();
  for (const char* next : {" of ", " for ", " on ", " that ", " to ", " with", " in "})
    endOfNoun = std::min(endOfNoun, meaning.find(next));
  const bool isPlural = meaning.substr(0, endOfNoun).ends_with('s');
  return fmt::format("the {}{}{}", isPlural ? "number of " : "", meaning,
                     layer ? fmt::format(" in layer {}", *layer) : "");
}

std::vector<SettingPair> settingPairsOf(const Sizes& before, const Sizes& after) {
  std::set<std::string> names;
  std::vector<SettingPair> pairs;
  for (const Definition& each : before.definitions) {
    if (!names.insert(each.name).second || each.kind == Definition::Kind::Value) continue;
    SettingPair& pair =
        pairs.emplace_back(pairOf(before.definitionOf(each.name).value_or(each), before, after));
    if (!pair.differs()) continue;
    pair.isBuiltIn = after.gguf != nullptr && pair.after && after.keysBehind(each.name).empty();
    nameKeysInPlaceOfFormula(pair.before, each.name, before);
    nameKeysInPlaceOfFormula(pair.after, each.name, after);
  }
  return pairs;
}

bool areEqualInF32(double a, double b) {
  constexpr double kOneStep = 0x1p-23;
  const bool areWhole = a == std::trunc(a) && b == std::trunc(b) && std::abs(a) < 0x1p24;
  return areWhole ? a == b : std::abs(a - b) <= kOneStep * std::abs(a);
}

void settleKeysBehind(std::string_view name, const Sizes& side, const Outcome& outcome, Ledger& ledger) {
  for (const std::string& key : side.keysBehind(name)) {
    if (side.gguf && side.gguf->findMetadata(key)) ledger.settle(key, outcome);
    if (side.gguf || !configSetting(*side.config, key).isStated()) continue;
    // A formula may read one item of a list, and the list is one key.
    const bool namesItem = parseNumber<size_t>(split(key, '.').back()).has_value();
    ledger.settle(sideKey("config.json", namesItem ? key.substr(0, key.rfind('.')) : key), outcome);
  }
}

void addSettingChange(const SettingPair& pair, Severity severity, std::array<std::string_view, 2> places,
                      const Checkpoint* gguf, SideFileDifferences& found) {
  const auto& [definition, before, after, layer, isBuiltIn] = pair;
  if (!before) return;
  const std::string_view effect = severity == Severity::Note
                                      ? "It is not known whether the converter meant that"
                                      : "The two will not give the same output";
  const bool isLost = !after || (!after->isStated && !layer);
  found.areUnrelated |= definition.kind == Definition::Kind::Size && !isLost;
  const bool isSwitch = after && areFlags(*before, *after);
  const auto textOf = [&](const Quantity& value) {
    if (!isSwitch) return value.text();
    return std::string(value.number == 0 ? "off" : "on");
  };
  std::string summary = pair.subject() + " was lost";
  if (isBuiltIn)
    summary = "a GGUF cannot carry " + pair.subject();
  else if (isSwitch)
    summary = fmt::format("{} was switched {}", pair.subject(), textOf(*after));
  else if (!isLost)
    summary = fmt::format("{} changed from {} to {}", pair.subject(), before->text(), after->text());
  std::string otherSide = fmt::format("{} states none", places[1]);
  if (after)
    otherSide = isBuiltIn ? "llama.cpp always runs the model as if it were " + textOf(*after)
                          : statementOf(*after, textOf(*after), places[1]);
  found.add(
      definition.name, codes::kSettingChanged, severity, summary,
      fmt::format("{}, but {}. {}", statementOf(*before, textOf(*before), places[0]), otherSide, effect),
      fixFor(definition, *before, gguf));
}

}  // namespace loupe
