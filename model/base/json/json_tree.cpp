#include "model/base/json/json_tree.h"

#include <simdjson.h>
#include <map>
#include <sstream>

#include "model/base/json/json_document.h"
#include "model/base/json/json_writer.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

using OnDemand = simdjson::ondemand::value;

/// With simdjson's On Demand parser, which lets us look at a word before it judges it.
class TreeReader {
public:
  void readObject(simdjson::ondemand::object object, JsonTree& tree, int depth) {
    tree.kind = JsonTree::Kind::Object;
    for (simdjson::ondemand::field field : object) {
      JsonTree& item = tree.items.emplace_back();
      item.key = field.unescaped_key().value();
      read(field.value(), item, depth + 1);
    }
  }

private:
  void read(OnDemand json, JsonTree& tree, int depth) {
    limits::kNesting.enforce(depth);
    limits::kSideFileValues.enforce(++values_);
    const std::string_view word = trimmed(json.raw_json_token());
    if (word == "{") return readObject(json.get_object(), tree, depth);
    if (word == "[") {
      tree.kind = JsonTree::Kind::List;
      for (const OnDemand item : json.get_array()) read(item, tree.items.emplace_back(), depth + 1);
    } else if (word.starts_with('"')) {
      tree.value = std::string(json.get_string().value());
    } else if (word == "true" || word == "false") {
      tree.value = word == "true";
    } else if (isAmong(word, "NaN Infinity -Infinity")) {
      tree.value = Scalar(parseNumber<double>(word).value_or(0));
    } else if (int64_t whole = 0; json.get(whole) == simdjson::SUCCESS) {
      tree.value = Scalar(whole);
    } else if (word != "null") {
      tree.value = Scalar(json.get_double().value());
    }
  }

  uint64_t values_ = 0;
};

void writeTree(JsonWriter& json, const JsonTree& tree) {
  // So 96.0 and 96 give one text.
  if (const auto* real = std::get_if<double>(std::get_if<Scalar>(&tree.value)); real && std::isfinite(*real))
    return json.literal(fmt::to_string(*real));
  if (tree.kind == JsonTree::Kind::Plain) return json.metadata(tree.value);
  if (tree.kind == JsonTree::Kind::List) {
    return json.array([&] {
      for (const JsonTree& item : tree.items) writeTree(json, item);
    });
  }
  // So objects that differ only in the order of their keys give one text.
  std::map<std::string_view, const JsonTree*> byKey;
  for (const JsonTree& item : tree.items) byKey[item.key] = &item;
  json.object([&] {
    for (const auto& [key, item] : byKey) writeTree(json.key(key), *item);
  });
}

}  // namespace

JsonTree JsonTree::parse(std::string_view text, std::string_view subject) {
  limits::kHeaderBytes.enforce(text.size());
  text = trimmed(withoutByteOrderMark(text));
  if (!text.starts_with('{')) throw Error("{} is {}", subject, text.empty() ? "empty" : "not a JSON object");
  const simdjson::padded_string padded(text);
  simdjson::ondemand::parser parser;
  JsonTree tree;
  try {
    simdjson::ondemand::document document = parser.iterate(padded);
    TreeReader().readObject(document.get_object(), tree, 0);
    if (document.current_location().error() == simdjson::SUCCESS)
      throw Error("{} goes on after the end of its JSON object", subject);
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC || !padded.data()) throw std::bad_alloc();
    throw Error("{} is not valid JSON: {}", subject, error.what());
  }
  return tree;
}

JsonTree JsonTree::parseList(std::string_view text, std::string_view subject) {
  JsonTree around = parse(fmt::format(R"({{"":{}}})", withoutByteOrderMark(text)), subject);
  if (around.items.size() != 1 || around.items.front().kind != Kind::List)
    throw Error("{} is no list", subject);
  return std::move(around.items.front());
}

const JsonTree& JsonTree::operator[](std::string_view name) const {
  static const JsonTree kNull;
  const auto found = std::ranges::find(items.rbegin(), items.rend(), name, &JsonTree::key);
  return found == items.rend() ? kNull : *found;
}

std::string_view JsonTree::text() const {
  const auto* string = std::get_if<std::string>(&value);
  return string ? std::string_view(*string) : "";
}

MetadataValue JsonTree::flat() const {
  if (kind == Kind::Plain) return value;
  std::ostringstream out;
  JsonWriter json(out);
  writeTree(json, *this);
  return out.str();
}

std::optional<double> statedNumber(const MetadataValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return parseNumber<double>(trimmed(*text));
  const auto* number = std::get_if<Scalar>(&value);
  return number ? std::optional(toDouble(*number)) : std::nullopt;
}

std::optional<int64_t> statedWhole(const MetadataValue& value) {
  const double number = statedNumber(value).value_or(NAN);
  return std::abs(number) <= 0x1p53 && number == std::trunc(number) ? std::optional<int64_t>(number)
                                                                    : std::nullopt;
}

std::optional<bool> statedFlag(const MetadataValue& value) {
  const std::string word = lowerCase(summaryText(value, 8));
  return isAmong(word, "true false 1 0") ? std::optional(isAmong(word, "true 1")) : std::nullopt;
}

}  // namespace loupe
