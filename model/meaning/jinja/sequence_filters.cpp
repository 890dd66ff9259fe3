#include <algorithm>
#include <set>

#include "model/base/text/text.h"
#include "model/meaning/jinja/filters.h"
#include "model/meaning/jinja/members.h"
#include "model/meaning/jinja/methods.h"
#include "model/meaning/jinja/operators.h"
#include "model/meaning/jinja/python_text.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe::jinja {
namespace {

/// The items are made at once, but a failure waits until someone takes an item that far, as in Python.
Value generated(const std::function<void(Values&)>& make) {
  List generator{.kind = List::Kind::Generator};
  try {
    make(generator.items);
  } catch (const TemplateError& error) {
    if (!error.stopsJinjaToo()) throw;
    generator.failure = std::current_exception();
  }
  return generator;
}

/// Follows a path such as "function.name" into an item. With no path, it gives the item.
Value follow(Value item, const std::optional<Value>& path, Budget& budget,
             const std::optional<Value>& otherwise = {}) {
  if (isMissingOrNone(path)) return item;
  const std::string* text = required(path).text();
  if (!text) return itemOf(item, required(path));
  for (const std::string_view part : split(*text, '.')) {
    budget.spend(1 + std::ssize(part) / 32);
    const auto number = part.starts_with('-') ? std::nullopt : parseNumber<int64_t>(part);
    item = itemOf(item, number ? Value(*number) : Value(part));
    if (!item.isDefined() && !isMissingOrNone(otherwise)) item = required(otherwise);
  }
  return item;
}

/// An item, and what it is ordered or told apart by.
struct Keyed {
  Value key;
  Value item;
};

std::vector<Keyed> keyed(const Values& items, const std::optional<Value>& path,
                         const std::optional<Value>& heedsCase, Budget& budget) {
  std::vector<Keyed> all;
  all.reserve(items.size());
  for (const Value& item : items) {
    const Value key = follow(item, path, budget);
    const std::string* text = key.text();
    all.push_back({text && !isSet(heedsCase) ? Value(lowered(*text)) : key, item});
  }
  return all;
}

Value sortedList(std::vector<Keyed> all, const std::optional<Value>& reverses) {
  const auto comesFirst = [&](const Value& left, const Value& right) {
    // Equal keys, such as two that are undefined, need have no order.
    if (areEqual(left, right)) return false;
    return isSet(reverses) ? isLess(right, left) : isLess(left, right);
  };
  std::ranges::stable_sort(all, comesFirst, &Keyed::key);
  Values items(all.size());
  std::ranges::transform(all, items.begin(), &Keyed::item);
  return List{std::move(items)};
}

Value sortItems(const Value& subject, Arguments& arguments) {
  const auto [reverses, heedsCase, path] = arguments.bind("reverse", "case_sensitive", "attribute");
  if (path && containsAny(textOf(*path), ",")) unsupported("sorting by several attributes");
  return sortedList(keyed(itemsOf(subject), path, heedsCase, arguments.budget), reverses);
}

Value sortDict(const Value& subject, Arguments& arguments) {
  const auto [heedsCase, by, reverses] = arguments.bind("case_sensitive", "by", "reverse");
  const Dict* dict = subject.defined().dict();
  const std::string_view part = optionalText(by).value_or("key");
  if (!dict || !isAmong(part, "key value"))
    fail("dictsort cannot sort a {} by {}", subject.typeName(), printable(part, 20));
  return sortedList(keyed(pairsOf(*dict), int64_t{part == "key" ? 0 : 1}, heedsCase, arguments.budget),
                    reverses);
}

template <const auto& kPick>
Value extreme(const Value& subject, Arguments& arguments) {
  const auto [heedsCase, path] = arguments.bind("case_sensitive", "attribute");
  const std::vector<Keyed> all = keyed(itemsOf(subject), path, heedsCase, arguments.budget);
  return all.empty() ? Value::undefined("the sequence is empty") : kPick(all, isLess, &Keyed::key)->item;
}

Value uniqueItems(const Value& subject, Arguments& arguments) {
  const auto options = arguments.bind("case_sensitive", "attribute");
  return generated([&](Values& items) {
    std::set<std::string> seen;
    for (const auto& [key, item] : keyed(itemsOf(subject), options[1], options[0], arguments.budget))
      if (seen.insert(identityOfKey(key)).second) items.push_back(item);
  });
}

Value joinItems(const Value& subject, Arguments& arguments) {
  const auto [stated, path] = arguments.bind("d", "attribute");
  const std::string separator = textOf(stated.value_or(""));
  std::string text;
  for (bool isFirst = true; const Value& item : itemsOf(subject)) {
    if (!std::exchange(isFirst, false)) append(text, separator);
    append(text, textOf(follow(item, path, arguments.budget)));
  }
  return text;
}

Value sumItems(const Value& subject, Arguments& arguments) {
  const auto [path, start] = arguments.bind("attribute", "start");
  Value sum = start.value_or(int64_t{0});
  if (sum.text()) fail("sum cannot add texts");
  for (const Value& item : itemsOf(subject)) {
    sum = calculate("+", sum, follow(item, path, arguments.budget));
    arguments.budget.spendOn(sum);
  }
  return sum;
}

/// Takes the first of the positional arguments off.
Value shift(Arguments& arguments) {
  if (arguments.positional.empty()) fail("a filter lacks an argument");
  Value first = arguments.positional.front();
  arguments.positional.erase(arguments.positional.begin());
  return first;
}

Value mapItems(const Value& subject, Arguments& arguments) {
  return generated([&](Values& items) {
    if (!subject.isTrue()) return;
    if (arguments.positional.empty()) {
      const auto [path, otherwise] = arguments.bind("attribute", "default");
      for (const Value& item : itemsOf(subject))
        items.push_back(follow(item, required(path), arguments.budget, otherwise));
      return;
    }
    const std::string filter = textOf(shift(arguments));
    // Each "map" among the arguments is a further level of calls.
    enforce(limits::kTemplateDepth, std::ssize(arguments.positional));
    for (const Value& item : itemsOf(subject)) {
      Arguments copy = arguments;
      items.push_back(applyFilter(filter, item, copy));
    }
  });
}

enum class Keeps : uint8_t { Passing, Failing };
enum class Tests : uint8_t { Item, Attribute };

template <Keeps kKeeps, Tests kTests>
Value selectItems(const Value& subject, Arguments& arguments) {
  return generated([&](Values& items) {
    if (!subject.isTrue()) return;
    const auto path = kTests == Tests::Attribute ? std::optional(shift(arguments)) : std::nullopt;
    const auto test = arguments.positional.empty() ? std::nullopt : std::optional(textOf(shift(arguments)));
    for (const Value& item : itemsOf(subject)) {
      const Value tested = follow(item, path, arguments.budget);
      const bool passes = test ? applyTest(*test, tested, arguments) : tested.isTrue();
      if (passes == (kKeeps == Keeps::Passing)) items.push_back(item);
    }
  });
}

Value batchItems(const Value& subject, Arguments& arguments) {
  const auto [stated, filler] = arguments.bind("linecount", "fill_with");
  const int64_t size = integerOr(required(stated), 0);
  if (size < 1 || !isMissingOrNone(filler)) unsupported("such a batch");
  return generated([&](Values& batches) {
    const Values items = itemsOf(subject);
    for (auto start = items.begin(); start != items.end();) {
      const auto end = start + std::min<int64_t>(size, items.end() - start);
      batches.emplace_back(List{Values(std::exchange(start, end), end)});
    }
  });
}

Value entriesOf(const Value& subject, Arguments& arguments) {
  arguments.bind();
  return generated([&](Values& items) {
    if (!subject.isDefined()) return;
    const Dict* dict = subject.dict();
    if (!dict) fail("the filter 'items' needs a dict, and not a {}", subject.typeName());
    items = pairsOf(*dict);
  });
}

Value firstItem(const Value& subject, Arguments& arguments) {
  arguments.bind();
  return takeFirst(subject).value_or(Value::undefined("an empty sequence has no first item"));
}

Value lastItem(const Value& subject, Arguments& arguments) {
  arguments.bind();
  if (subject.typeName() == "generator") fail("a generator has no last item");
  const Values items = itemsOf(subject);
  return items.empty() ? Value::undefined("an empty sequence has no last item") : items.back();
}

Value reverseItems(const Value& subject, Arguments& arguments) {
  arguments.bind();
  if (subject.text()) return sliceOf(subject, Value::None(), Value::None(), int64_t{-1});
  Values items = itemsOf(subject);
  std::ranges::reverse(items);
  // Python walks a sequence backwards, but must make a list of a generator.
  return List{std::move(items), subject.typeName() == "generator" ? List::Kind::List : List::Kind::Generator};
}

Value toList(const Value& subject, Arguments& arguments) {
  arguments.bind();
  return List{itemsOf(subject)};
}

Value countItems(const Value& subject, Arguments& arguments) {
  arguments.bind();
  return lengthOf(subject);
}

}  // namespace

const Filters& sequenceFilters() {
  static const Filters kFilters{
      {"batch", batchItems},
      {"count", countItems},
      {"dictsort", sortDict},
      {"first", firstItem},
      {"items", entriesOf},
      {"join", joinItems},
      {"last", lastItem},
      {"length", countItems},
      {"list", toList},
      {"map", mapItems},
      {"max", extreme<std::ranges::max_element>},
      {"min", extreme<std::ranges::min_element>},
      {"reject", selectItems<Keeps::Failing, Tests::Item>},
      {"rejectattr", selectItems<Keeps::Failing, Tests::Attribute>},
      {"reverse", reverseItems},
      {"select", selectItems<Keeps::Passing, Tests::Item>},
      {"selectattr", selectItems<Keeps::Passing, Tests::Attribute>},
      {"sort", sortItems},
      {"sum", sumItems},
      {"unique", uniqueItems},
  };
  return kFilters;
}

}  // namespace loupe::jinja
