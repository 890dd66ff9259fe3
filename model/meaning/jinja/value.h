#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace loupe::jinja {

class Value;
struct Arguments;
struct List;
struct Dict;
struct Function;
class Loop;

/// The one kind of object that a template can change. The interpreter owns it, since it may hold itself.
using Namespace = std::map<std::string, Value, std::less<>>;

/// How large a value is with all that it holds, counting a shared part each time. It bounds what can be done
/// with it.
struct Extent {
  int64_t bytes = 0;
  int depth = 0;

  /// Throws if that passes a limit.
  void include(const Value& part);
};

/// What a template computes with: Python's plain types, which here never change, and a few objects of Jinja.
class Value {
public:
  struct Undefined {
    /// What to say if it is used.
    std::shared_ptr<const std::string> complaint;
  };
  struct None {};
  struct Text {
    std::shared_ptr<const std::string> bytes;
    /// Set by the filter `safe`. Such a text escapes for HTML whatever is added to it.
    bool isMarkup = false;
  };
  using Data = std::variant<Undefined, None, bool, int64_t, double, Text, std::shared_ptr<const List>,
                            std::shared_ptr<const Dict>, std::shared_ptr<const Function>, Namespace*,
                            std::weak_ptr<Loop>>;

  Value() = default;
  Value(None none) : data_(none) {}
  Value(bool flag) : data_(flag) {}
  Value(int64_t number) : data_(number) {}
  Value(double number) : data_(number) {}
  Value(std::string text);
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(List list);
  Value(Dict dict);
  Value(Function function);
  explicit Value(Namespace* attributes) : data_(attributes) {}
  explicit Value(std::weak_ptr<Loop> loop) : data_(std::move(loop)) {}
  static Value undefined(std::string complaint);

  template <class Type>
  bool is() const {
    return std::holds_alternative<Type>(data_);
  }
  bool isDefined() const { return !is<Undefined>(); }
  bool isMarkup() const { return is<Text>() && std::get<Text>(data_).isMarkup; }
  /// A text as markup. Any other value stays as it is.
  Value asMarkup() const;

  /// Each is empty if the value is of another type. As in Python, a bool is an integer, and an integer a
  /// number.
  const std::string* text() const;
  std::optional<int64_t> integer() const;
  std::optional<double> number() const;
  const List* list() const;
  const Dict* dict() const;
  const Function* function() const;
  Namespace* attributes() const;
  /// Throws if the loop has ended.
  std::shared_ptr<Loop> loop() const;

  /// Throws if it is undefined.
  const Value& defined() const;
  bool isTrue() const;
  /// As Python names it: "str", "NoneType".
  std::string_view typeName() const;
  Extent extent() const;

private:
  Data data_;
};

using Values = std::vector<Value>;

/// Anything that has items in an order.
struct List {
  enum class Kind : uint8_t {
    List,
    Tuple,
    Range,
    View,       ///< a dictionary's keys, values or items, which have no index
    Generator,  ///< what `map` and `select` give: always true, with no length, and good for one pass
  };

  Values items;
  Kind kind = Kind::List;
  /// For a view: as Python prints it, such as "dict_keys".
  std::string_view nameOfView;
  /// For a generator: what stops it after those items, if anything does.
  std::exception_ptr failure;
  /// For a generator: how many items have been taken.
  mutable size_t taken = 0;
  Extent extent;

  bool hasIndex() const { return kind <= Kind::Range; }
};

/// Keeps the order in which its keys were first set.
struct Dict {
  std::vector<std::pair<Value, Value>> entries;
  Extent extent;

  /// Null if there is no such key.
  const Value* find(const Value& key) const;
  void set(const Value& key, Value value);

private:
  std::map<std::string, size_t> positions_;
};

struct Function {
  std::string name;
  std::function<Value(Arguments&)> call;
  /// Of what `call` holds on to.
  Extent extent;
};

/// The variable `loop`. Items are asked for only when they are needed, since a loop's condition may read what
/// its body sets.
class Loop {
public:
  explicit Loop(std::function<std::optional<Value>()> next) : next_(std::move(next)) {}

  /// Null past either end.
  const Value* itemAt(int64_t position);
  int64_t length();

  int64_t index = 0;

private:
  std::function<std::optional<Value>()> next_;
  std::deque<Value> items_;
};

/// A text that is equal for just those values that are one key of a dictionary. Throws for a list or the
/// like.
std::string identityOfKey(const Value& key);

bool isIterable(const Value& value);
/// What a `for` over it would get. This uses a generator up.
Values itemsOf(const Value& value);
/// The first of those, if there is one. A generator keeps the rest.
std::optional<Value> takeFirst(const Value& value);
int64_t lengthOf(const Value& value);

}  // namespace loupe::jinja
