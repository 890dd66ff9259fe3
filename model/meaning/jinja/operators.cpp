#include "model/meaning/jinja/operators.h"

#include <algorithm>
#include <cmath>
#include <compare>

#include "model/meaning/jinja/python_text.h"
#include "model/meaning/jinja/template_error.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe::jinja {
namespace {

[[noreturn]] void failOnTypes(std::string_view sign, const Value& left, const Value& right) {
  fail("'{}' does not take a {} and a {}", sign, left.defined().typeName(), right.defined().typeName());
}

/// Python's integers have no bound.
[[noreturn]] void refuseLargeInteger() {
  unsupported("an integer of more than 64 bits");
}

bool isPlainSequence(const List* list) {
  return list && list->kind <= List::Kind::Tuple;
}

bool areEqualLists(const List& left, const List& right) {
  if (left.kind != right.kind) return false;
  if (left.kind == List::Kind::View) unsupported("comparing the views of two dictionaries");
  if (left.kind == List::Kind::Generator) return &left == &right;
  return std::ranges::equal(left.items, right.items, areEqual);
}

bool areEqualDicts(const Dict& left, const Dict& right) {
  return left.entries.size() == right.entries.size() &&
         std::ranges::all_of(left.entries, [&](const auto& entry) {
           const Value* other = right.find(entry.first);
           return other && areEqual(entry.second, *other);
         });
}

std::partial_ordering orderOf(const Value& left, const Value& right) {
  if (left.integer() && right.integer()) return left.integer() <=> right.integer();
  if (left.number() && right.number()) return left.number() <=> right.number();
  if (left.text() && right.text()) return *left.text() <=> *right.text();
  const List* first = left.list();
  const List* second = right.list();
  if (!isPlainSequence(first) || !second || first->kind != second->kind) failOnTypes("<", left, right);
  const auto [inFirst, inSecond] = std::ranges::mismatch(first->items, second->items, areEqual);
  if (inFirst == first->items.end() || inSecond == second->items.end())
    return first->items.size() <=> second->items.size();
  return orderOf(*inFirst, *inSecond);
}

int64_t powerOf(int64_t base, int64_t exponent) {
  if (base >= -1 && base <= 1 && exponent > 2) exponent = 2 - exponent % 2;
  int64_t power = 1;
  for (; exponent > 0; --exponent)
    if (__builtin_mul_overflow(power, base, &power)) refuseLargeInteger();
  return power;
}

Value calculateIntegers(std::string_view sign, int64_t left, int64_t right) {
  if (sign == "**") return powerOf(left, right);
  if (sign == "//" || sign == "%") {
    if (left == INT64_MIN) refuseLargeInteger();
    // Python rounds the quotient down, and C++ towards zero.
    const bool roundsUp = left % right != 0 && (left < 0) != (right < 0);
    if (sign == "//") return left / right - (roundsUp ? 1 : 0);
    return left % right + (roundsUp ? right : 0);
  }
  int64_t result = 0;
  const bool overflows = (sign == "+" && __builtin_add_overflow(left, right, &result)) ||
                         (sign == "-" && __builtin_sub_overflow(left, right, &result)) ||
                         (sign == "*" && __builtin_mul_overflow(left, right, &result));
  if (overflows) refuseLargeInteger();
  return result;
}

double calculateReals(std::string_view sign, double left, double right) {
  if (sign == "+") return left + right;
  if (sign == "-") return left - right;
  if (sign == "*") return left * right;
  if (sign == "/") return left / right;
  if (sign == "**") {
    const double power = std::pow(left, right);
    if (!std::isfinite(power)) unsupported("a power that is no finite real number");
    return power;
  }
  double remainder = std::fmod(left, right);
  if (remainder != 0 && (remainder < 0) != (right < 0)) remainder += right;
  return sign == "%" ? std::copysign(remainder, right) : std::round((left - remainder) / right);
}

Value calculateNumbers(std::string_view sign, const Value& left, const Value& right) {
  const bool divides = sign == "/" || sign == "//" || sign == "%";
  if (divides && !right.isTrue()) fail("a number is divided by zero");
  const auto first = left.integer();
  const auto second = right.integer();
  if (first && second && sign != "/" && (sign != "**" || *second >= 0))
    return calculateIntegers(sign, *first, *second);
  return calculateReals(sign, left.number().value_or(0), right.number().value_or(0));
}

Value joinedSequences(const Value& left, const Value& right) {
  const std::string* firstText = left.text();
  const std::string* secondText = right.text();
  if (firstText && secondText) {
    if (!left.isMarkup() && !right.isMarkup()) return *firstText + *secondText;
    return Value((left.isMarkup() ? *firstText : htmlEscaped(*firstText)) +
                 (right.isMarkup() ? *secondText : htmlEscaped(*secondText)))
        .asMarkup();
  }
  const List* first = left.list();
  const List* second = right.list();
  if (!isPlainSequence(first) || !second || first->kind != second->kind) failOnTypes("+", left, right);
  List both = *first;
  both.items.insert(both.items.end(), second->items.begin(), second->items.end());
  return both;
}

Value repeated(const Value& sequence, const Value& times) {
  const auto stated = times.integer();
  const List* list = sequence.list();
  if (!stated || (!sequence.text() && !isPlainSequence(list))) failOnTypes("*", sequence, times);
  const int64_t count =
      sequence.isTrue() ? std::clamp<int64_t>(*stated, 0, limits::kTemplateBytes.most + 1) : 0;
  enforce(limits::kTemplateBytes, count * sequence.extent().bytes);
  if (list) {
    List copies{.kind = list->kind};
    for (int64_t copy = 0; copy < count; ++copy)
      copies.items.insert(copies.items.end(), list->items.begin(), list->items.end());
    return copies;
  }
  const std::string text = textOf(sequence);
  std::string copies;
  for (int64_t copy = 0; copy < count; ++copy) copies += text;
  return sequence.isMarkup() ? Value(copies).asMarkup() : Value(copies);
}

}  // namespace

bool areEqual(const Value& left, const Value& right) {
  if (left.number() && right.number()) return std::is_eq(orderOf(left, right));
  if (left.text() && right.text()) return *left.text() == *right.text();
  if (left.list() && right.list()) return areEqualLists(*left.list(), *right.list());
  if (left.dict() && right.dict()) return areEqualDicts(*left.dict(), *right.dict());
  return left.typeName() == right.typeName() && left.function() == right.function() &&
         left.attributes() == right.attributes() && left.loop() == right.loop();
}

bool isLess(const Value& left, const Value& right) {
  return std::is_lt(orderOf(left, right));
}

bool contains(const Value& container, const Value& item) {
  if (const Dict* dict = container.dict()) return dict->find(item) != nullptr;
  if (const std::string* text = container.text()) {
    const std::string* part = item.text();
    if (!part) failOnTypes("in", item, container);
    return findText(*text, *part) != std::string_view::npos;
  }
  if (const List* list = container.list(); list && list->kind == List::Kind::Generator) {
    while (const auto next = takeFirst(container))
      if (areEqual(*next, item)) return true;
    return false;
  }
  return std::ranges::any_of(itemsOf(container), [&](const Value& each) { return areEqual(each, item); });
}

bool compare(std::string_view sign, const Value& left, const Value& right) {
  if (sign == "==") return areEqual(left, right);
  if (sign == "!=") return !areEqual(left, right);
  if (sign == "in") return contains(right, left);
  if (sign == "not in") return !contains(right, left);
  const std::partial_ordering order = orderOf(left, right);
  if (sign.starts_with('<')) return sign == "<" ? std::is_lt(order) : std::is_lteq(order);
  return sign == ">" ? std::is_gt(order) : std::is_gteq(order);
}

Value calculate(std::string_view sign, const Value& left, const Value& right) {
  if (sign == "~") return textOf(left) + textOf(right);
  if (left.number() && right.number()) return calculateNumbers(sign, left, right);
  if (sign == "+") return joinedSequences(left, right);
  if (sign == "*") return left.integer() ? repeated(right, left) : repeated(left, right);
  if (sign == "-" && (left.typeName() == "dict view" || right.typeName() == "dict view"))
    unsupported("a difference of sets");
  const std::string* pattern = left.text();
  if (sign != "%" || !pattern) failOnTypes(sign, left, right);
  if (left.isMarkup()) unsupported("formatting with markup");
  return percentFormatted(*pattern, right);
}

int64_t truncated(double number) {
  if (!std::isfinite(number)) fail("{} is no integer", number);
  if (std::abs(number) >= 0x1p63) refuseLargeInteger();
  return static_cast<int64_t>(number);
}

}  // namespace loupe::jinja
