#include "model/meaning/jinja/value.h"

#include <algorithm>
#include <array>
#include <utility>

#include "model/base/text/unicode.h"
#include "model/meaning/jinja/template_error.h"

namespace loupe::jinja {
namespace {

/// About what a value takes in a list, whatever it holds.
constexpr int64_t kBytesOfItem = 32;

template <class Object>
const Object* objectIn(const Value::Data& data) {
  const auto* shared = std::get_if<std::shared_ptr<const Object>>(&data);
  return shared ? shared->get() : nullptr;
}

}  // namespace

void Extent::include(const Value& part) {
  const Extent more = part.extent();
  bytes += more.bytes + kBytesOfItem;
  depth = std::max(depth, more.depth + 1);
  enforce(limits::kTemplateBytes, bytes);
  enforce(limits::kTemplateDepth, depth);
}

Value::Value(std::string text) {
  enforce(limits::kTemplateBytes, std::ssize(text));
  data_ = Text{std::make_shared<const std::string>(std::move(text))};
}

Value::Value(List list) {
  list.extent = {};
  for (const Value& item : list.items) list.extent.include(item);
  data_ = std::make_shared<const List>(std::move(list));
}

Value::Value(Dict dict) {
  dict.extent = {};
  for (const auto& [key, value] : dict.entries) {
    dict.extent.include(key);
    dict.extent.include(value);
  }
  data_ = std::make_shared<const Dict>(std::move(dict));
}

Value::Value(Function function) : data_(std::make_shared<const Function>(std::move(function))) {}

Value Value::undefined(std::string complaint) {
  Value value;
  value.data_ = Undefined{std::make_shared<const std::string>(std::move(complaint))};
  return value;
}

Value Value::asMarkup() const {
  Value marked = *this;
  if (auto* text = std::get_if<Text>(&marked.data_)) text->isMarkup = true;
  return marked;
}

const std::string* Value::text() const {
  return is<Text>() ? std::get<Text>(data_).bytes.get() : nullptr;
}

std::optional<int64_t> Value::integer() const {
  if (is<bool>()) return std::get<bool>(data_) ? 1 : 0;
  return is<int64_t>() ? std::optional(std::get<int64_t>(data_)) : std::nullopt;
}

std::optional<double> Value::number() const {
  if (const auto whole = integer()) return static_cast<double>(*whole);
  return is<double>() ? std::optional(std::get<double>(data_)) : std::nullopt;
}

const List* Value::list() const {
  return objectIn<List>(data_);
}

const Dict* Value::dict() const {
  return objectIn<Dict>(data_);
}

const Function* Value::function() const {
  return objectIn<Function>(data_);
}

Namespace* Value::attributes() const {
  return is<Namespace*>() ? std::get<Namespace*>(data_) : nullptr;
}

std::shared_ptr<Loop> Value::loop() const {
  const auto* loop = std::get_if<std::weak_ptr<Loop>>(&data_);
  if (loop && loop->expired()) unsupported("using 'loop' after its loop has ended");
  return loop ? loop->lock() : nullptr;
}

const Value& Value::defined() const {
  if (const auto* missing = std::get_if<Undefined>(&data_))
    fail("{}", missing->complaint ? *missing->complaint : "a value is undefined");
  return *this;
}

bool Value::isTrue() const {
  if (const auto amount = number()) return *amount != 0;
  if (const std::string* bytes = text()) return !bytes->empty();
  if (const List* sequence = list())
    return !sequence->items.empty() || sequence->kind == List::Kind::Generator;
  if (const Dict* mapping = dict()) return !mapping->entries.empty();
  return isDefined() && !is<None>();
}

std::string_view Value::typeName() const {
  constexpr std::array kOfLists{"list", "tuple", "range", "dict view", "generator"};
  constexpr std::array kOfData{"Undefined", "NoneType", "bool",     "int",       "float",      "str",
                               "list",      "dict",     "function", "Namespace", "LoopContext"};
  const List* sequence = list();
  return sequence ? kOfLists[static_cast<size_t>(sequence->kind)] : kOfData[data_.index()];
}

Extent Value::extent() const {
  if (const std::string* bytes = text()) return {std::ssize(*bytes)};
  if (const List* sequence = list()) return sequence->extent;
  if (const Dict* mapping = dict()) return mapping->extent;
  const Function* callable = function();
  return callable ? callable->extent : Extent();
}

const Value* Dict::find(const Value& key) const {
  const auto found = positions_.find(identityOfKey(key));
  return found == positions_.end() ? nullptr : &entries[found->second].second;
}

void Dict::set(const Value& key, Value value) {
  const auto [place, isNew] = positions_.emplace(identityOfKey(key), entries.size());
  if (isNew)
    entries.emplace_back(key, std::move(value));
  else
    entries[place->second].second = std::move(value);
}

const Value* Loop::itemAt(int64_t position) {
  while (std::ssize(items_) <= position) {
    std::optional<Value> item = next_();
    if (!item) return nullptr;
    items_.push_back(*std::move(item));
  }
  return position < 0 ? nullptr : &items_[position];
}

int64_t Loop::length() {
  itemAt(INT64_MAX);
  return std::ssize(items_);
}

std::string identityOfKey(const Value& key) {
  if (const std::string* text = key.text()) return "'" + *text;
  if (const auto whole = key.integer()) return fmt::to_string(*whole);
  if (const auto real = key.number()) return fmt::to_string(*real);
  if (key.is<Value::None>() || !key.isDefined()) return std::string(key.typeName());
  const List* list = key.list();
  if (key.dict() || (list && list->kind == List::Kind::List)) fail("a {} cannot be a key", key.typeName());
  if (!list || list->kind != List::Kind::Tuple) unsupported(fmt::format("a {} as a key", key.typeName()));
  std::string identity = "(";
  for (const Value& item : list->items) {
    const std::string part = identityOfKey(item);
    identity += fmt::format("{}:{}", part.size(), part);
  }
  return identity;
}

bool isIterable(const Value& value) {
  return !value.isDefined() || value.text() || value.list() || value.dict() || value.loop();
}

Values itemsOf(const Value& value) {
  if (!isIterable(value)) fail("a {} has no items to go through", value.typeName());
  if (value.loop()) unsupported("going through 'loop'");
  if (const List* list = value.list()) {
    if (list->kind != List::Kind::Generator) return list->items;
    if (list->failure) std::rethrow_exception(list->failure);
    const auto taken = static_cast<int64_t>(std::exchange(list->taken, list->items.size()));
    return {list->items.begin() + taken, list->items.end()};
  }
  Values items;
  if (const Dict* dict = value.dict()) {
    items.reserve(dict->entries.size());
    for (const auto& entry : dict->entries) items.push_back(entry.first);
  } else if (const std::string* text = value.text()) {
    enforce(limits::kTemplateItems, countCharacters(*text));
    for (const Character character : Characters(*text)) items.emplace_back(character.bytes);
  }
  return items;
}

std::optional<Value> takeFirst(const Value& value) {
  const List* list = value.list();
  if (list && list->kind == List::Kind::Generator && list->taken < list->items.size())
    return list->items[list->taken++];
  const Values items = itemsOf(value);
  return items.empty() ? std::nullopt : std::optional(items.front());
}

int64_t lengthOf(const Value& value) {
  if (!value.isDefined()) return 0;
  if (const std::string* text = value.text()) return countCharacters(*text);
  if (const Dict* dict = value.dict()) return std::ssize(dict->entries);
  if (const auto loop = value.loop()) return loop->length();
  const List* list = value.list();
  if (!list || list->kind == List::Kind::Generator) fail("a {} has no length", value.typeName());
  return std::ssize(list->items);
}

}  // namespace loupe::jinja
