#include "model/reading/formats/pytorch/pickle.h"

#include "model/base/tensor/limits.h"

namespace loupe::pickle {
namespace {

constexpr Value kNone;

}  // namespace

const Value& Object::argument(size_t position) const {
  return arguments ? itemAt(arguments->items, position) : kNone;
}

const Object* asObject(const Value& value, Kind kind) {
  const auto* object = std::get_if<Object*>(&value);
  return object && (*object)->kind == kind ? *object : nullptr;
}

std::span<const Value> itemsOf(const Value& value) {
  const Object* sequence = asObject(value, Kind::Sequence);
  return sequence ? sequence->items : std::span<const Value>();
}

const Value& itemAt(std::span<const Value> items, size_t position) {
  return position < items.size() ? items[position] : kNone;
}

std::string_view textOf(const Value& value) {
  const auto* text = std::get_if<Text>(&value);
  return text ? text->utf8 : "";
}

const Value& lookUp(const Value& dict, std::string_view key) {
  // The dicts that are searched hold a few flags; the cap keeps a huge shared one from costing time.
  constexpr size_t kMostItems = 64;
  const Object* object = asObject(dict, Kind::Dict);
  for (size_t i = 0; object && i + 1 < std::min(object->items.size(), kMostItems); i += 2)
    if (textOf(object->items[i]) == key) return object->items[i + 1];
  return kNone;
}

std::string_view shortName(const Value& global) {
  const Object* object = asObject(global, Kind::Global);
  return object ? object->name.substr(object->name.rfind('.') + 1) : "";
}

std::optional<int64_t> integerOf(const Value& value) {
  const auto* integer = std::get_if<int64_t>(&value);
  return integer ? std::optional(*integer) : std::nullopt;
}

std::optional<std::vector<int64_t>> integersOf(const Value& value) {
  const Object* size = asObject(value, Kind::Instance);
  const Object* sequence =
      asObject(size && size->name == "torch.Size" ? size->argument(0) : value, Kind::Sequence);
  if (!sequence) return std::nullopt;
  limits::kRank.enforce(sequence->items.size());
  std::vector<int64_t> integers;
  for (const Value& item : sequence->items) {
    const auto integer = integerOf(item);
    if (!integer) return std::nullopt;
    integers.push_back(*integer);
  }
  return integers;
}

bool isTrue(const Value& value) {
  const auto* flag = std::get_if<bool>(&value);
  return flag ? *flag : integerOf(value).value_or(0) != 0;
}

}  // namespace loupe::pickle
