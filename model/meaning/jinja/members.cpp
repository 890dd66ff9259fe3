#include "model/meaning/jinja/members.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/jinja/arguments.h"
#include "model/meaning/jinja/methods.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe::jinja {
namespace {

Value missingMember(const Value& object, std::string_view name) {
  return Value::undefined(fmt::format("a {} has no '{}'", object.typeName(), printable(name, 50)));
}

Value cycleOf(const Value& loop) {
  return Function{"cycle", [loop](const Arguments& arguments) {
                    const Values& choices = arguments.positional;
                    if (choices.empty()) fail("loop.cycle has nothing to choose from");
                    return choices[loop.loop()->index % choices.size()];
                  }};
}

std::optional<Value> attributeOfLoop(const Value& object, std::string_view name) {
  Loop& loop = *object.loop();
  if (name == "index") return loop.index + 1;
  if (name == "index0") return loop.index;
  if (name == "revindex") return loop.length() - loop.index;
  if (name == "revindex0") return loop.length() - loop.index - 1;
  if (name == "length") return loop.length();
  if (name == "first") return loop.index == 0;
  if (name == "last") return loop.itemAt(loop.index + 1) == nullptr;
  if (name == "depth" || name == "depth0") return int64_t{name == "depth" ? 1 : 0};
  if (name == "cycle") return cycleOf(object);
  if (name == "changed") unsupported("loop.changed");
  if (name != "previtem" && name != "nextitem") return std::nullopt;
  const Value* neighbour = loop.itemAt(loop.index + (name == "nextitem" ? 1 : -1));
  return neighbour ? std::optional(*neighbour) : std::nullopt;
}

std::optional<Value> findAttribute(const Value& object, std::string_view name) {
  if (const Namespace* attributes = object.attributes()) {
    const auto found = attributes->find(name);
    return found == attributes->end() ? std::nullopt : std::optional(found->second);
  }
  if (object.loop()) return attributeOfLoop(object, name);
  constexpr std::string_view kOfFunctions =
      "name arguments caller catch_kwargs catch_varargs explicit_caller fromkeys";
  if (object.function() && isAmong(name, kOfFunctions)) unsupported("that attribute of a function");
  return findMethod(object, name);
}

/// The positions that a slice picks among `length`.
std::vector<int64_t> positionsOfSlice(int64_t length, const Value& start, const Value& stop,
                                      const Value& step) {
  const auto stated = [](const Value& part, int64_t otherwise) {
    return part.is<Value::None>() ? otherwise : integerOr(part, 0);
  };
  const int64_t stride = std::clamp(stated(step, 1), -length - 1, length + 1);
  if (stride == 0) fail("the step of a slice is zero");
  const int64_t lowest = stride > 0 ? 0 : -1;
  const auto bounded = [&](int64_t position) {
    return std::clamp(position < 0 ? position + length : position, lowest, lowest + length);
  };
  const int64_t end = bounded(stated(stop, stride > 0 ? length : -length - 1));
  std::vector<int64_t> positions;
  for (int64_t at = bounded(stated(start, stride > 0 ? 0 : length)); stride > 0 ? at < end : at > end;
       at += stride)
    positions.push_back(at);
  return positions;
}

std::vector<std::string_view> charactersOf(std::string_view text) {
  std::vector<std::string_view> characters;
  for (const Character character : Characters(text)) characters.push_back(character.bytes);
  return characters;
}

Value textLike(const Value& original, std::string text) {
  return original.isMarkup() ? Value(std::move(text)).asMarkup() : Value(std::move(text));
}

std::optional<Value> findItem(const Value& object, const Value& key) {
  if (const Dict* dict = object.dict()) {
    const bool canBeKey = !key.dict() && key.typeName() != "list";
    const Value* value = canBeKey ? dict->find(key) : nullptr;
    return value ? std::optional(*value) : std::nullopt;
  }
  const auto index = key.integer();
  const List* list = object.list();
  const std::string* text = object.text();
  if (!index || (!text && !(list && list->hasIndex()))) return std::nullopt;
  const int64_t length = lengthOf(object);
  if (*index < -length || *index >= length) return std::nullopt;
  const int64_t position = *index < 0 ? *index + length : *index;
  return text ? textLike(object, std::string(charactersOf(*text)[position])) : list->items[position];
}

}  // namespace

Value attributeOf(const Value& object, std::string_view name) {
  if (auto attribute = findAttribute(object.defined(), name)) return *std::move(attribute);
  if (auto item = findItem(object, name)) return *std::move(item);
  return missingMember(object, name);
}

Value itemOf(const Value& object, const Value& key) {
  if (auto item = findItem(object.defined(), key)) return *std::move(item);
  const std::string* name = key.text();
  if (!name) return missingMember(object, key.number() ? reprOf(key) : std::string(key.typeName()));
  if (auto attribute = findAttribute(object, *name)) return *std::move(attribute);
  return missingMember(object, *name);
}

Value sliceOf(const Value& object, const Value& start, const Value& stop, const Value& step) {
  if (const std::string* text = object.defined().text()) {
    const std::vector<std::string_view> characters = charactersOf(*text);
    std::string picked;
    for (const int64_t position : positionsOfSlice(std::ssize(characters), start, stop, step))
      picked += characters[position];
    return textLike(object, std::move(picked));
  }
  const List* list = object.list();
  if (!list || !list->hasIndex()) fail("a {} cannot be sliced", object.typeName());
  List picked{.kind = list->kind};
  for (const int64_t position : positionsOfSlice(std::ssize(list->items), start, stop, step))
    picked.items.push_back(list->items[position]);
  return picked;
}

}  // namespace loupe::jinja
