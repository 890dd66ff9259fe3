#include <algorithm>
#include "model/answers/health/codes.h"
#include "model/answers/health/examination.h"
#include "model/base/json/json_document.h"
#include "model/base/text/text.h"
#include "model/meaning/tokenizer/chat_settings.h"
#include "model/reading/formats/gguf/gguf.h"
#include "model/writing/edit/editing.h"
#include "model/writing/edit/gguf_facts.h"
#include "model/writing/edit/key_values.h"

namespace loupe {
namespace {

const MetadataEntry* entryNamed(const Checkpoint& checkpoint, std::string_view key) {
  const auto found = std::ranges::find(checkpoint.metadata, key, &MetadataEntry::key);
  return found == checkpoint.metadata.end() ? nullptr : &*found;
}

std::string shownValue(const Checkpoint& checkpoint, const MetadataEntry& entry) {
  std::string text = explainedText(checkpoint, entry.key, entry.value, 60);
  const auto* string = std::get_if<std::string>(&entry.value);
  if (!string) return text;
  return fmt::format("'{}'{}", text,
                     string->size() > 60 ? fmt::format(" ({})", plural(std::ssize(*string), "byte")) : "");
}

void forgetFindingsOn(Checkpoint& checkpoint, const std::string& key) {
  std::erase_if(checkpoint.findings, [&](const Finding& finding) { return finding.key == key; });
}

/// Takes the place of the first of that name, and removes any others.
void storeEntry(Editing& editing, MetadataEntry entry) {
  std::vector<MetadataEntry>& all = editing.checkpoint.metadata;
  const auto position = std::ranges::find(all, entry.key, &MetadataEntry::key) - all.begin();
  if (position < std::ssize(all)) entry.place = all[position].place;
  entry.storedAt = {};
  std::erase_if(all, [&](const MetadataEntry& each) { return each.key == entry.key; });
  forgetFindingsOn(editing.checkpoint, entry.key);
  editing.changed().keys.insert(entry.key);
  all.insert(all.begin() + position, std::move(entry));
}

void setItem(Editing& editing, MetadataEntry entry, int64_t index, const std::string& text) {
  const auto* array = std::get_if<MetadataArrayPtr>(&entry.value);
  if (!array || !editing.checkpoint.isGguf()) throw Error("only the items of a GGUF's arrays can be set");
  if (index < 0 || index >= (*array)->size())
    throw Error("{} has {}", printable(entry.key), plural((*array)->size(), "item"));
  const std::string type = entry.type.substr(0, entry.type.size() - 2);
  const MetadataEntry before{entry.key, type, (*array)->at(index)};
  const MetadataEntry after{entry.key, type, parseKeyValue(text, type, entry.key, editing.checkpoint)};
  const std::string subject = fmt::format("{}[{}]", entry.key, index);
  if (areEqual(before.value, after.value))
    return editing.report(subject, fmt::format("it is {} already", shownValue(editing.checkpoint, after)));
  const std::string token =
      entry.key == kTokenTypesKey ? meaningOf(editing.checkpoint, kEos.ggufKey(), Scalar(index)) : "";
  editing.report(subject,
                 fmt::format("{} becomes {}{}", shownValue(editing.checkpoint, before),
                             shownValue(editing.checkpoint, after), token.empty() ? "" : ", for " + token));
  editing.result.undoing.push_back(Edit::set(subject, editableText(before.value)));
  entry.value = withItem(*array, index, after.value);
  storeEntry(editing, std::move(entry));
}

/// Takes ":TYPE" off the key, and returns the type.
std::string takeStatedType(std::string& key, const Checkpoint& checkpoint) {
  const size_t colon = key.rfind(':');
  if (colon == std::string::npos || checkpoint.findMetadata(key)) return {};
  std::string type = lowerCase(key.substr(colon + 1));
  if (std::ranges::count(settableTypes(), type) == 0) {
    if (!checkpoint.isGguf()) return {};
    throw Error("there is no type '{}'; the types are {}", printable(type, 40),
                joined(settableTypes(), ", "));
  }
  key.resize(colon);
  return type;
}

std::string typeToSet(const Checkpoint& checkpoint, const std::string& key, const std::string& stated) {
  if (!checkpoint.isGguf()) return "string";
  if (!stated.empty()) return stated;
  if (const MetadataEntry* entry = entryNamed(checkpoint, key)) return entry->type;
  if (std::string type = standardTypeOf(checkpoint, key); !type.empty()) return type;
  throw Error("the key is new and not a standard one, so it needs a type, as in {}:u32=1",
              printable(key, 80));
}

std::string textOfInput(Editing& editing, const std::string& path) {
  const SourceFilePtr file = editing.openInput(path);
  limits::kHeaderBytes.enforce(file->size());
  std::string text(withoutByteOrderMark(asText(file->viewAll().bytes)));
  if (!isUtf8(text) || text.find('\0') != std::string::npos)
    throw Error("{} is not UTF-8 text", printable(path));
  return withPlainLineEnds(std::move(text));
}

/// Loaders do not read a safetensors header's keys, so one that looks like a setting is a slip.
void refuseMisplacedSetting(const Editing& editing, const std::string& key) {
  if (key.find(".json:") != std::string::npos)
    throw Error("a setting is named as in 'config.json: vocab_size', and can be in {}",
                joined({kSettingsFiles.begin(), kSettingsFiles.end()}, ", "));
  const std::string_view name = key == "tokenizer.chat_template" ? "chat_template" : std::string_view(key);
  for (const MetadataEntry& entry : editing.sideFiles().entries())
    if (entry.key.ends_with(sideKey("", name)) || (name == "chat_template" && entry.key == kTemplateFile))
      throw Error(
          "did you mean '{}'? To add a key to the safetensors header all the same, give it the type string",
          printable(entry.key, 200));
}

void refuseUnusable(const MetadataEntry& entry) {
  if (isSplitKey(entry.key))
    throw Error("the split keys follow from how the model is split or joined on saving");
  const int64_t number = wholeNumber(entry.value).value_or(0);
  if (entry.key == kAlignmentKey && (entry.type != "u32" || number < 8 || number > 1 << 24 ||
                                     !std::has_single_bit(static_cast<uint64_t>(number))))
    throw Error("the alignment must be a u32 and a power of two, from 8 to 16777216");
}

void setWholeKey(Editing& editing, const std::string& key, std::string type, const std::string& text,
                 bool isFile) {
  const Checkpoint& checkpoint = editing.checkpoint;
  if (!checkpoint.isGguf() && type.empty() && !entryNamed(checkpoint, key))
    refuseMisplacedSetting(editing, key);
  if (isFile && type.empty() && !entryNamed(checkpoint, key) && standardTypeOf(checkpoint, key).empty())
    type = "string";
  type = typeToSet(checkpoint, key, type);
  if (isFile && type != "string") throw Error("a file gives a string, but the key's type is {}", type);
  MetadataEntry entry{key, type, parseKeyValue(text, type, key, checkpoint)};
  if (checkpoint.isGguf()) refuseUnusable(entry);
  putKey(editing, std::move(entry));
  const std::string standard = checkpoint.isGguf() ? standardTypeOf(checkpoint, key) : "";
  // A size may also be given for each layer.
  if (!standard.empty() && type != standard && !type.ends_with("[]"))
    editing.result.effects.back().message += fmt::format("; llama.cpp demands the type {}", standard);
}

ModelPtr openSoundTokenizer(const std::string& path, const Work& work) {
  ModelPtr donor = openModel(path, work);
  if (!donor->stored()->isGguf() || !donor->tokenizer()) throw Error("it is no GGUF with a tokenizer");
  for (const Finding& finding : examine(donor, work).findings) {
    const std::array kOfTokens{codes::kNoMerges, codes::kBadTokenId, codes::kBadTemplate, codes::kTruncated};
    if (finding.code.severity == Severity::Error && std::ranges::count(kOfTokens, finding.code) > 0)
      throw Error("it is not sound: {}", findingText(finding));
  }
  return donor;
}

}  // namespace

void putKey(Editing& editing, MetadataEntry entry) {
  const Checkpoint& checkpoint = editing.checkpoint;
  const MetadataEntry* before = entryNamed(checkpoint, entry.key);
  const std::string shown = shownValue(checkpoint, entry);
  if (!before) {
    editing.report(entry.key, fmt::format("added as {}, of type {}", shown, entry.type));
  } else if (before->type == entry.type && areEqual(before->value, entry.value) &&
             std::ranges::count(checkpoint.metadata, entry.key, &MetadataEntry::key) == 1) {
    return editing.report(entry.key, fmt::format("it is {} already", shown));
  } else {
    editing.report(entry.key, fmt::format("{} becomes {}{}", shownValue(checkpoint, *before), shown,
                                          before->type == entry.type ? "" : ", of type " + entry.type));
    editing.result.undoing.push_back(Edit::set(entry.key, editableText(before->value)));
  }
  storeEntry(editing, std::move(entry));
}

void setKey(Editing& editing, const std::string& assignment, ValueGiven given) {
  const bool isFile = given == ValueGiven::AsPathOfFile;
  const Checkpoint& checkpoint = editing.checkpoint;
  auto [key, text] = splitAssignment(assignment, isFile ? "KEY=FILE" : "KEY=VALUE", checkpoint.metadata,
                                     &MetadataEntry::key);
  std::string type = takeStatedType(key, checkpoint);
  if (key.empty()) throw Error("the key has no name");
  if (isFile) text = textOfInput(editing, text);
  if (!isUtf8(key) || !isUtf8(text)) throw Error("the text is not valid UTF-8");
  if (!checkpoint.isGguf() && !type.empty() && type != "string")
    throw Error("only a GGUF has keys of type {}", type);
  if (isSideKey(editing, key)) return setSideKey(editing, key, text, isFile || !type.empty());

  if (const size_t bracket = key.rfind('[');
      key.ends_with(']') && bracket != std::string::npos && !entryNamed(checkpoint, key)) {
    const auto index = parseNumber<int64_t>(key.substr(bracket + 1, key.size() - bracket - 2));
    if (const MetadataEntry* array = entryNamed(checkpoint, key.substr(0, bracket)); array && index)
      return setItem(editing, *array, *index, text);
  }
  setWholeKey(editing, key, type, text, isFile);
}

void removeKeys(Editing& editing, const std::function<bool(const std::string&)>& goes) {
  std::erase_if(editing.checkpoint.metadata, [&](const MetadataEntry& entry) {
    if (!goes(entry.key)) return false;
    editing.changed();
    editing.report(entry.key, "deleted");
    forgetFindingsOn(editing.checkpoint, entry.key);
    return true;
  });
}

void deleteKeys(Editing& editing, const std::string& glob) {
  if (isSideKey(editing, glob)) return deleteSideKeys(editing, glob);
  const bool isSplit = editing.checkpoint.isGguf() && editing.checkpoint.files.size() > 1;
  const auto goes = [&](const std::string& key) {
    return matchesGlob(glob, key) && !(isSplit && isSplitKey(key));
  };
  if (std::ranges::none_of(editing.checkpoint.metadata, goes, &MetadataEntry::key))
    throw Error("it matches the whole name of no key that can be deleted");
  removeKeys(editing, goes);
}

void setTokenType(Editing& editing, const std::string& assignment) {
  const size_t at = assignment.rfind('=');
  const MetadataEntry* types =
      editing.checkpoint.isGguf() ? entryNamed(editing.checkpoint, kTokenTypesKey) : nullptr;
  if (at == std::string::npos) throw Error("it must have the form ID=TYPE");
  if (!types) throw Error("the model has no {}", kTokenTypesKey);
  const auto numberIn = [&](const std::string& text, std::string_view key) {
    return wholeNumber(parseKeyValue(text, "u32", key, editing.checkpoint)).value_or(0);
  };
  const int64_t type = numberIn(assignment.substr(at + 1), kTokenTypesKey);
  if (type < 1 || type >= std::ssize(enumerationOf(kTokenTypesKey)))
    throw Error("no token type has the number {}", type);
  setItem(editing, *types, numberIn(assignment.substr(0, at), kEos.ggufKey()), std::to_string(type));
}

void takeTokenizer(Editing& editing, const std::string& path, const Work& work) {
  if (!editing.checkpoint.isGguf()) throw Error("only a GGUF holds its tokenizer");
  const ModelPtr donor = openSoundTokenizer(path, work);
  const Checkpoint& from = *donor->stored();
  const int64_t tokens = donor->tokenizer().value_or(Tokenizer()).size;
  if (const auto embedding = editing.checkpoint.findTensor("token_embd.weight"))
    if (const Shape& shape = editing.checkpoint.tensor(*embedding).shape;
        shape.size() == 2 && shape.front() != tokens)
      throw Error("it has {}, but this model's embedding has {}", plural(tokens, "token"),
                  plural(shape.front(), "row"));
  for (const CheckpointFile& file : from.files) editing.openInput(file.path);

  const size_t reported = editing.result.effects.size();
  removeKeys(editing, [&](const std::string& key) {
    return key.starts_with("tokenizer.") && !from.findMetadata(key);
  });
  for (const MetadataEntry& entry : from.metadata) {
    const MetadataEntry* own = entryNamed(editing.checkpoint, entry.key);
    if (entry.key.starts_with("tokenizer.") &&
        (!own || own->type != entry.type || !areEqual(own->value, entry.value)))
      putKey(editing, entry);
  }
  if (editing.result.effects.size() == reported)
    editing.report({}, "the two tokenizers are the same already");
}

}  // namespace loupe
