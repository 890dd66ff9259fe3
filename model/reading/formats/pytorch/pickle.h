#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/base/io/byte_reader.h"

/// Pickles as inert data: nothing is ever imported or called.
namespace loupe::pickle {

struct Object;

struct Text {
  std::string_view utf8;
};

struct Blob {
  std::string_view bytes;
};

/// Bytes as protocols 1 and 2 store them: as UTF-8 text with one code point for each byte.
struct Latin1Blob {
  std::string_view utf8;
};

using Value = std::variant<std::monostate, bool, int64_t, uint64_t, double, Text, Blob, Latin1Blob, Object*>;

enum class Kind : uint8_t {
  Sequence,    ///< a tuple, list or set
  Dict,        ///< `items` alternates keys and values
  Global,      ///< a class or function, by `name`
  Instance,    ///< what calling `name` with `arguments` would have made
  Persistent,  ///< a reference to something outside the pickle; `arguments` is its id
};

struct Object {
  Kind kind = Kind::Sequence;
  bool itemsArePairs = false;
  std::string_view name;  ///< "module.name"
  const Object* arguments = nullptr;
  std::vector<Value> items;
  Value state;

  /// None where there is no such argument.
  const Value& argument(size_t position) const;
};

/// Owns the objects. Texts and blobs point into the bytes that were loaded.
class Heap {
public:
  /// Runs one pickle, and leaves the reader after its end.
  Value load(ByteReader& reader);

  const std::set<std::string>& globals() const { return globals_; }
  std::span<const Object* const> persistentIds() const { return persistentIds_; }

private:
  class Machine;

  std::deque<Object> objects_;
  std::deque<std::string> texts_;
  std::set<std::string> globals_;
  std::vector<const Object*> persistentIds_;
  uint64_t steps_ = 0;
  uint64_t bytes_ = 0;
};

/// Null unless the value is an object of that kind.
const Object* asObject(const Value& value, Kind kind);
/// The items of a tuple or list; empty for anything else.
std::span<const Value> itemsOf(const Value& value);
/// None past the end.
const Value& itemAt(std::span<const Value> items, size_t position);
/// Empty unless the value is a text.
std::string_view textOf(const Value& value);
/// The value of a text key in a dict; None if absent.
const Value& lookUp(const Value& dict, std::string_view key);
/// The last part of a global's name: "FloatStorage".
std::string_view shortName(const Value& global);
std::optional<int64_t> integerOf(const Value& value);
/// From a tuple, a list or a torch.Size of whole numbers.
std::optional<std::vector<int64_t>> integersOf(const Value& value);
bool isTrue(const Value& value);

}  // namespace loupe::pickle
