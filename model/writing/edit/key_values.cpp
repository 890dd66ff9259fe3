#include "model/writing/edit/key_values.h"

#include <algorithm>
#include "model/base/json/json_tree.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/meaning/tokenizer/tokenizer.h"
#include "model/reading/formats/gguf/gguf.h"

namespace loupe {
namespace {

class PatchedArray final : public MetadataArray {
public:
  MetadataArrayPtr base;
  std::map<int64_t, MetadataValue> items;

  int64_t size() const override { return base->size(); }
  std::string_view itemType() const override { return base->itemType(); }
  MetadataValue at(int64_t index) const override {
    const auto found = items.find(index);
    return found == items.end() ? base->at(index) : found->second;
  }
};

std::optional<int64_t> numberNamed(const std::string& text, std::string_view key,
                                   const Checkpoint& checkpoint) {
  const auto plain = [](std::string_view name) {
    std::string lower = lowerCase(name);
    std::ranges::replace(lower, '-', '_');
    return lower;
  };
  const auto names = enumerationOf(key);
  if (const auto name = std::ranges::find(names, plain(text), plain); name != names.end() && !text.empty())
    return name - names.begin();
  const auto* tokens = std::get_if<MetadataArrayPtr>(checkpoint.findMetadata("tokenizer.ggml.tokens"));
  for (int64_t id = 0; tokens && namesAToken(key) && id < (*tokens)->size(); ++id)
    if ((*tokens)->at(id) == MetadataValue(text)) return id;
  return std::nullopt;
}

std::string otherFormsOf(std::string_view key) {
  std::vector<std::string> names;
  for (const std::string_view name : enumerationOf(key))
    if (!name.empty()) names.emplace_back(name);
  if (!names.empty()) return ", or one of " + joined(names, ", ");
  return namesAToken(key) ? ", or the text of a token" : "";
}

Scalar parseWhole(const std::string& text, std::string_view type, std::string_view key,
                  const Checkpoint& checkpoint) {
  const bool isSigned = type.front() == 'i';
  const uint64_t most =
      UINT64_MAX >> (64 - parseNumber<int>(type.substr(1)).value_or(64) + (isSigned ? 1 : 0));
  const int64_t least = isSigned ? -static_cast<int64_t>(most) - 1 : 0;
  if (const auto natural = parseNumber<uint64_t>(trimmed(text)); natural && *natural <= most)
    return isSigned ? Scalar(static_cast<int64_t>(*natural)) : Scalar(*natural);
  if (const auto negative = parseNumber<int64_t>(trimmed(text));
      negative && *negative < 0 && *negative >= least)
    return *negative;
  if (const auto named =
          parseNumber<double>(trimmed(text)) ? std::nullopt : numberNamed(text, key, checkpoint))
    return parseWhole(std::to_string(*named), type, key, checkpoint);
  throw Error("'{}' does not fit the type {}, which takes a whole number from {} to {}{}",
              printable(text, 60), type, least, most, otherFormsOf(key));
}

template <class Real>
Scalar parseReal(const std::string& text, std::string_view type) {
  if (const auto number = parseNumber<Real>(trimmed(text))) return *number;
  throw Error("'{}' does not fit the type {}, which takes a number within its range, such as 1e-5",
              printable(text, 60), type);
}

MetadataValue parseList(const std::string& text, std::string_view itemType, std::string_view key,
                        const Checkpoint& checkpoint) {
  if (itemType == "array") throw Error("an array of arrays cannot be set");
  const JsonTree object = JsonTree::parse(fmt::format(R"({{"":{}}})", text), "the list");
  if (object.items.size() != 1 || object[""].kind != JsonTree::Kind::List)
    throw Error("an array is written as a JSON list, such as [1, 2]");
  std::vector<MetadataValue> items;
  for (const JsonTree& item : object[""].items) {
    if (item.kind != JsonTree::Kind::Plain || item.value.index() == 0)
      throw Error("each item must be a {}", itemType);
    items.push_back(parseKeyValue(editableText(item.value), itemType, key, checkpoint));
  }
  return makeMetadataArray(std::move(items));
}

}  // namespace

std::vector<std::string> settableTypes() {
  std::vector<std::string> types;
  for (const char* ending : {"", "[]"})
    for (const std::string_view name : ggufTypeNames())
      if (name != "array") types.push_back(fmt::format("{}{}", name, ending));
  return types;
}

MetadataValue parseKeyValue(const std::string& text, std::string_view type, std::string_view key,
                            const Checkpoint& checkpoint) {
  if (type.ends_with("[]")) return parseList(text, type.substr(0, type.size() - 2), key, checkpoint);
  if (type == "array") throw Error("an array within an array cannot be set");
  if (type == "string") return text;
  if (type == "f32") return parseReal<float>(text, type);
  if (type == "f64") return parseReal<double>(text, type);
  if (type != "bool") return parseWhole(text, type, key, checkpoint);
  if (const auto flag = statedFlag(std::string(trimmed(text)))) return *flag;
  throw Error("'{}' does not fit the type bool, which takes true or false", printable(text, 60));
}

std::string editableText(const MetadataValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* number = std::get_if<Scalar>(&value);
  return number ? exactText(*number) : jsonText(value);
}

MetadataArrayPtr withItem(const MetadataArrayPtr& array, int64_t index, MetadataValue item) {
  const auto* earlier = dynamic_cast<const PatchedArray*>(array.get());
  auto patched = std::make_shared<PatchedArray>(earlier ? *earlier : PatchedArray());
  if (!earlier) patched->base = array;
  patched->items[index] = std::move(item);
  return patched;
}

}  // namespace loupe
