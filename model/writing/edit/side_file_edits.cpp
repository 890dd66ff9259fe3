#include <simdjson.h>
#include <algorithm>
#include "model/base/json/json_document.h"
#include "model/base/json/json_splice.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/meaning/side_files/side_file_names.h"
#include "model/writing/edit/editing.h"

namespace loupe {
namespace {

bool isTemplateFile(std::string_view key) {
  const bool isInItsFolder = Path(key).parent() == kFurtherTemplatesFolder;
  return key == kTemplateFile || (isInItsFolder && SideFiles::isFurtherTemplate(key));
}

/// Empty unless the key is of a file of settings.
std::string fileOfSideKey(std::string_view key) {
  std::string file(key.substr(0, key.find(": ")));
  const bool isSettings =
      std::ranges::count(kSettingsFiles, file) > 0 || file == "chat_template.json" || key == kTruncationKey;
  return isSettings && file != key ? file : "";
}

/// Nothing if it is absent.
std::optional<std::string> textOfSideFile(const Editing& editing, const std::string& file) {
  const SideFiles files = editing.sideFiles();
  std::optional<std::string> text;
  files.read(file, [&](std::string_view read) {
    // A vocabulary has more values than a file of settings may.
    if (simdjson::dom::document document; file == "tokenizer.json")
      parseJson(document, read, "it");
    else if (!isTemplateFile(file))
      JsonTree::parse(read, "it");
    text = read;
  });
  if (files.hasFailed(file)) throw Error(files.faults().front().message);
  return text;
}

/// As `flattened` joins them.
std::vector<std::string> pathOfSetting(std::string_view text, const std::string& name) {
  for (size_t dot = name.find('.'); dot != std::string::npos && !jsonAt(text, {&name, 1});
       dot = name.find('.', dot + 1)) {
    const std::string outer = name.substr(0, dot);
    if (jsonAt(text, {&outer, 1}).value_or("").starts_with('{')) return {outer, name.substr(dot + 1)};
  }
  return {name};
}

bool isJsonValue(const std::string& text) {
  try {
    return JsonTree::parse(fmt::format(R"({{"":{}}})", text), "it").items.size() == 1;
  } catch (const Error&) {
    return false;
  }
}

/// transformers refuses an integer where it wants a float, and the reverse.
std::string inFormOf(std::string_view before, const std::string& value) {
  if (!parseNumber<double>(before) || !parseNumber<double>(value)) return value;
  const auto isWhole = [](std::string_view number) {
    return number.find_first_not_of("-0123456789") == std::string_view::npos;
  };
  if (isWhole(before) == isWhole(value)) return value;
  if (isWhole(value)) return value + ".0";
  if (const auto whole = statedWhole(value)) return std::to_string(*whole);
  throw Error("the setting is a whole number; to give it a fraction, delete it first");
}

/// A setting of the same name within an object may overrule a new one.
std::string namesakeOf(const Editing& editing, const std::string& file, const std::string& name) {
  for (const auto& [path, value] : flattened(editing.sideFiles().settings(file)))
    if (path.ends_with('.' + name))
      return fmt::format("; the file also has {}, which may be the one that counts", printable(path, 200));
  return {};
}

/// A setting that has a value keeps its kind, except that an id may become a list of them, and the reverse.
std::string jsonForSetting(const std::string& text, std::string_view before, bool isString) {
  if (isString || (before.starts_with('"') && text != "null")) return jsonText(text);
  const auto kindOf = [](std::string_view json) -> std::string_view {
    if (json.empty() || json == "null") return "";
    if (json.starts_with('{')) return "a JSON object";
    if (json.starts_with('"')) return "a string";
    return isAmong(json, "true false") ? "true or false" : "a number or a JSON list";
  };
  std::string value(trimmed(text));
  const bool isJson = isJsonValue(value);
  if (kindOf(before).empty()) return isJson ? value : jsonText(text);
  if (isJson && (value == "null" || kindOf(value) == kindOf(before))) return inFormOf(before, value);
  throw Error("'{}' does not fit the setting, which takes {}", printable(text, 60), kindOf(before));
}

/// An object's own name is no key, since each of its members is one. False if there is no such object.
bool deleteObject(Editing& editing, const std::string& file, const std::string& key) {
  const std::string name = key.substr(sideKey(file, "").size());
  const std::string text = textOfSideFile(editing, file).value_or("{}");
  if (!jsonAt(text, {&name, 1}).value_or("").starts_with('{')) return false;
  editing.changed();
  editing.report(key, "deleted");
  editing.sideTexts[file] = withJsonAt(text, {&name, 1}, std::nullopt);
  return true;
}

}  // namespace

bool isSideKey(const Editing& editing, std::string_view key) {
  return !editing.checkpoint.isGguf() && (isTemplateFile(key) || !fileOfSideKey(key).empty());
}

void setSideKey(Editing& editing, const std::string& key, const std::string& text, bool isString) {
  const std::string file = isTemplateFile(key) ? key : fileOfSideKey(key);
  std::optional<std::string> before = textOfSideFile(editing, file);
  std::string whole = text;
  std::string after = text;
  if (!isTemplateFile(key)) {
    whole = before.value_or("{}\n");
    const auto path = pathOfSetting(whole, key.substr(sideKey(file, "").size()));
    before = jsonAt(whole, path);
    after = jsonForSetting(text, before.value_or(""), isString);
    whole = withJsonAt(std::move(whole), path, after);
  }
  if (before == after) return editing.report(key, fmt::format("it is {} already", printable(after, 60)));
  editing.report(key,
                 before ? fmt::format("{} becomes {}", printable(*before, 60), printable(after, 60))
                        : fmt::format("added as {}{}", printable(after, 60),
                                      isTemplateFile(key)
                                          ? ""
                                          : namesakeOf(editing, file, key.substr(sideKey(file, "").size()))));
  editing.sideTexts[file] = std::move(whole);
  editing.changed().keys.insert(key);
}

void deleteSideKeys(Editing& editing, const std::string& glob) {
  if (const std::string file = fileOfSideKey(glob); !file.empty() && deleteObject(editing, file, glob))
    return;
  bool isMatched = false;
  for (const MetadataEntry& entry : editing.sideFiles().entries()) {
    if (!matchesGlob(glob, entry.key)) continue;
    isMatched = true;
    editing.changed();
    editing.report(entry.key, "deleted");
    if (const std::string file = fileOfSideKey(entry.key); file.empty()) {
      editing.sideTexts[entry.key] = std::nullopt;
    } else {
      const std::string text = textOfSideFile(editing, file).value_or("{}");
      editing.sideTexts[file] =
          withJsonAt(text, pathOfSetting(text, entry.key.substr(sideKey(file, "").size())), std::nullopt);
    }
  }
  if (!isMatched) throw Error("it matches the whole name of no setting");
}

}  // namespace loupe
